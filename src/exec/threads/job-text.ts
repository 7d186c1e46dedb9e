// A job as the workers get it: JSON, with a line for each task, so that a worker parses only those that it claims.
import type { Pipeline, Task } from "../pipeline.js";

export interface Job<Tasks = readonly Task[]> {
  readonly pipeline: Pipeline;
  readonly tasks: Tasks;
  /** By thread, what its sink left at the end of the last round. */
  readonly states: readonly unknown[];
}

export type UnparsedJob = Job<readonly string[]>;

/** A local file's chunks never change, and serve many queries. */
const chunkLines = new WeakMap<Task, string>();

function lineOf(task: Task): string {
  if (task.format !== "parquet" || task.resident) return JSON.stringify(task);
  let line = chunkLines.get(task);
  if (!line) {
    line = JSON.stringify(task);
    chunkLines.set(task, line);
  }
  return line;
}

export function writeJob({ tasks, ...common }: Job): string {
  return [JSON.stringify(common), ...tasks.map(lineOf)].join("\n");
}

export function readJob(text: string): UnparsedJob {
  const [common, ...tasks] = text.split("\n");
  return { ...JSON.parse(common), tasks };
}
