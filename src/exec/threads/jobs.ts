// Work that is no stream of rows, in pieces that any thread can do.
import type { Arena } from "../../core/arena.js";
import { aggregatePart } from "../aggregate/part.js";
import { internKeys } from "../join/key-ids.js";
import { bucketRows, sortBucket } from "../order/buckets.js";
import { computeWindowPart } from "../order/window-rows.js";

/** `scratch` lasts for the piece. What must outlast it goes in a child of `shared`. Inputs and outputs are plain data. */
type JobFunction<Input, Output> = (input: Input, scratch: Arena, shared: Arena) => Output;

const JOBS = { aggregatePart, bucketRows, sortBucket, computeWindowPart, internKeys };

export type JobName = keyof typeof JOBS;
export type JobInput<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type JobOutput<Name extends JobName> = ReturnType<(typeof JOBS)[Name]>;

export interface JobTask {
  readonly format: "job";
  readonly name: JobName;
  readonly input: unknown;
}

export function doJob({ name, input }: JobTask, scratch: Arena, shared: Arena): unknown {
  return (JOBS[name] as JobFunction<unknown, unknown>)(input, scratch, shared);
}
