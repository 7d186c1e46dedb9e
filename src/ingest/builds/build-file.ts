// A build is segments that are written and not committed. A file beside them describes them, so its id is all that has
// to travel to whoever pushes it, and clean-up takes both if nobody does.
import { fetchLogFile } from "../../catalog/log.js";
import { invalid, VarietalError } from "../../core/errors.js";
import type { Field } from "../../core/types.js";
import type { Execution } from "../../exec/execution.js";
import { decodeLogFile, encodeLogFile } from "../../formats/log/entry.js";
import type { Datum } from "../../formats/paimon/binary-row.js";
import { randomId } from "../../storage/random-id.js";
import { childOf, type Location } from "../../storage/storage.js";
import type { Written } from "../add-rows.js";
import type { WrittenSegment } from "../write-segments.js";

/** Part of the stored format. */
export interface Build extends Written {
  /** What it was written for: a schema of a table, or the columns of a table that was not there. */
  readonly target: { readonly tableId: string; readonly schemaId: number } | { readonly columns: readonly Field[] };
  readonly timeZone: string;
}

const BUILD_ID = /^\d{1,15}-[0-9a-f]{16}$/;

export function checkBuildId(id: string): void {
  if (BUILD_ID.test(id)) return;
  throw invalid(
    `${JSON.stringify(id.slice(0, 80))} is not the id of a build`,
    "Give what varietal segment build printed.",
  );
}

export function builtMsOf(id: string): number {
  return Number.parseInt(id, 10);
}

export function buildFileName(id: string): string {
  return `build-${id}`;
}

/** Returns its id. */
export async function storeBuild({ arena, signal }: Execution, directory: Location, build: Build): Promise<string> {
  const id = `${Date.now()}-${randomId(8)}`;
  const { storage, path } = childOf(directory, buildFileName(id));
  await storage.create?.(path, encodeLogFile(arena, withBounds(build, spellDatum)), { signal });
  return id;
}

export async function readBuild(execution: Execution, directory: Location, id: string): Promise<Build | undefined> {
  const header = await readHeader<Build>(execution, childOf(directory, buildFileName(id)));
  return header && (withBounds(header, parseDatum) as Build);
}

/** Of a file that is framed as the log's are. Undefined if it is not there. */
export async function readHeader<Header>(
  { arena, signal }: Execution,
  location: Location,
): Promise<Header | undefined> {
  const stored = await fetchLogFile(location, signal);
  try {
    return stored && decodeLogFile<Header>(arena, stored.bytes, stored.file.name).header;
  } catch (cause) {
    if (!(cause instanceof VarietalError) || cause.code !== "BAD_TABLE") throw cause;
    throw new VarietalError("BAD_TABLE", "The record of a build or a push is damaged", { file: cause.file });
  }
}

function withBounds(build: Build, convert: (bound: never) => unknown): object {
  const converted = (segment: WrittenSegment) => ({
    ...segment,
    columns: segment.columns.map(({ nullCount, least, greatest }) => ({
      nullCount,
      least: convert(least as never),
      greatest: convert(greatest as never),
    })),
  });
  return { ...build, narrow: build.narrow.map(converted), wide: build.wide.map(converted) };
}

type SpeltDatum = null | boolean | number[] | { integer: string } | { float: string };

/** JSON has no bigint, bytes, infinity or negative zero. */
function spellDatum(datum: Datum): SpeltDatum {
  if (typeof datum === "bigint") return { integer: `${datum}` };
  if (typeof datum === "number") return { float: Object.is(datum, -0) ? "-0" : `${datum}` };
  return datum instanceof Uint8Array ? [...datum] : datum;
}

function parseDatum(spelt: SpeltDatum): Datum {
  if (spelt === null || typeof spelt === "boolean") return spelt;
  if (Array.isArray(spelt)) return Uint8Array.from(spelt);
  return "integer" in spelt ? BigInt(spelt.integer) : Number(spelt.float);
}
