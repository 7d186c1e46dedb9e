// One state of a table in the database's own warehouse: a schema, and a snapshot or none.
import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import { DataFiles } from "../formats/paimon/data-file.js";
import { badTable } from "../formats/paimon/failures.js";
import type { DataFile, PaimonTable, Snapshot, TableSchema, VersionSelector } from "../formats/paimon/index.js";
import type { ManifestEntry } from "../formats/paimon/manifest.js";
import { readLiveEntries, readVectorIndexes } from "../formats/paimon/manifest-reader.js";
import { childOf, type Location } from "../storage/storage.js";
import { withoutCovered } from "./covered-vectors.js";
import type { OwnTable } from "./own-table.js";
import { definitionOf, FIRST_SNAPSHOT, PENDING, TABLE_ID, VERSION_OPTION } from "./stored-definition.js";
import type { TableDefinition } from "./table-definition.js";

/** Snapshot properties that start with this hold JSON which each commit hands on to the next. */
export const CARRIED_PREFIX = "varietal.state.";
/** The ids of a snapshot's commit and of those just before it, newest first. */
export const LINEAGE = "varietal.commits";

/** In `TableState.carried`: the table was pending, and has given its name up for good. */
export const ABANDONED = "abandoned";

/** What a statement lends to the tables it uses. An `Execution` is one. */
export interface TableContext {
  readonly arena: Arena;
  readonly signal: AbortSignal | undefined;
  /** Set just before a change goes to storage. From then on the statement must not be run again. */
  hasWritten: boolean;
  onClose(release: () => void): void;
}

/** What we keep about a data file besides its manifest entry. Part of the stored format. */
export interface SegmentFacts {
  /** Segments are read in this order: that of the snapshots which brought their oldest rows. */
  readonly sequence: number;
  /** When its newest rows came into the table. */
  readonly arrivedMs: number;
  /** Set for the offline half of a hybrid table. */
  readonly half?: "offline";
  readonly time?: SegmentTimes;
}

export interface SegmentTimes {
  /** Stands for the time column that the rows were read by. */
  readonly of: string;
  /** The writer's, in which it took times that name no zone. */
  readonly zone: string;
  /** Inclusive. Without them, no row has a time. */
  readonly minMs?: number;
  readonly maxMs?: number;
  /** How many rows have none. */
  readonly untimed?: number;
}

export interface StoredSegment extends DataFile {
  /** Of its file, in the data directory. */
  readonly name: string;
  readonly entry: ManifestEntry;
  readonly facts: SegmentFacts;
  /** The one that it was written in. */
  readonly schema: TableSchema;
}

/** Those with no deleted rows, which one state shares with the next. */
const wholeSegments = new WeakMap<ManifestEntry, StoredSegment>();

export class TableState {
  readonly definition: TableDefinition;
  /** Empty for another engine's table. */
  readonly id: string;
  #segments: readonly StoredSegment[] | undefined;
  #carried: Readonly<Record<string, unknown>> | undefined;

  constructor(
    readonly table: OwnTable,
    readonly paimon: PaimonTable,
    readonly schema: TableSchema,
    readonly snapshot: Snapshot | undefined,
    readonly nextSnapshotId: number,
  ) {
    this.definition = definitionOf(schema, paimon.name);
    this.id = schema.options.get(TABLE_ID) ?? "";
  }

  /** False for a table that another engine made. */
  get isOurs(): boolean {
    return this.schema.options.has(VERSION_OPTION);
  }

  /** False too once another engine has committed, since it does not carry our state forward. */
  get isWritable(): boolean {
    return this.isOurs && (!this.snapshot || lineageOf(this.snapshot).length > 0);
  }

  get isAbandoned(): boolean {
    return this.snapshot?.properties[CARRIED_PREFIX + ABANDONED] !== undefined;
  }

  /** False while it is pending, and once it is abandoned. */
  get exists(): boolean {
    return this.snapshot ? !this.isAbandoned : !this.schema.options.has(PENDING);
  }

  /** Even with no rows: to exist, or so that other engines do not take a dropped table's last snapshot for its own. */
  get needsSnapshot(): boolean {
    return !this.snapshot && (!this.exists || this.schema.options.has(FIRST_SNAPSHOT));
  }

  get nextColumnId(): number {
    return this.schema.highestFieldId + 1;
  }

  /** For files that Paimon knows nothing of. No other table of this name has had it, or will. */
  get privateDirectory(): Location {
    return childOf(this.table.root, `_varietal/${encodeURIComponent(this.id)}/`);
  }

  get carried(): Readonly<Record<string, unknown>> {
    const entries = () =>
      Object.entries(this.snapshot?.properties ?? {}).filter(([key]) => key.startsWith(CARRIED_PREFIX));
    try {
      this.#carried ??= Object.fromEntries(
        entries().map(([key, text]) => [key.slice(CARRIED_PREFIX.length), JSON.parse(`${text}`)]),
      );
    } catch {
      throw badTable("a property of its snapshot is not valid JSON", this.paimon.name);
    }
    return this.#carried;
  }

  checkWritable(): void {
    this.table.checkWritable();
    if (this.isWritable) return;
    throw new VarietalError(
      "READ_ONLY",
      `Another engine writes the table ${this.table.label}, so Varietal only reads it`,
      {
        file: this.paimon.name,
        hint: "Copy it with CREATE TABLE … AS SELECT.",
      },
    );
  }

  async segments({ arena, signal }: Pick<TableContext, "arena" | "signal">): Promise<readonly StoredSegment[]> {
    const { paimon, snapshot } = this;
    if (this.#segments || !snapshot) return this.#segments ?? [];
    const reading = { runtime: arena.runtime, signal };
    const [entries, indexes] = await Promise.all([
      readLiveEntries(paimon, snapshot, () => true, reading),
      // Another engine's commit drops the coverage, and deletes rows in the vectors that it knows.
      readVectorIndexes(paimon, snapshot, reading).then((all) => (this.isWritable ? withoutCovered(all) : all)),
    ]);
    const files = new DataFiles(paimon, this.schema, indexes);
    const schemas = new Map([[this.schema.id, this.schema]]);
    const segments: StoredSegment[] = [];
    const withVector = new Set(indexes.flatMap(({ vectors }) => vectors.map(({ dataFile }) => dataFile)));
    for (const entry of entries) {
      const known = withVector.has(entry.name) ? undefined : wholeSegments.get(entry);
      if (known) {
        segments.push(known);
        continue;
      }
      const schema = schemas.get(entry.schemaId) ?? (await paimon.schemaById(entry.schemaId, signal));
      schemas.set(schema.id, schema);
      const facts = { sequence: 0, arrivedMs: entry.createdMs ?? 0, ...entry.notes };
      // A spread would give each its own hidden class, and slow every loop over thousands of them.
      const segment = Object.assign(files.fileOf(entry, schema), { name: entry.name, entry, facts, schema });
      if (!segment.deletions) wholeSegments.set(entry, segment);
      segments.push(segment);
    }
    this.#segments ??= segments.sort((a, b) => a.facts.sequence - b.facts.sequence);
    return this.#segments;
  }
}

/** Equal only while the segment has the same rows. */
export function rowsKeyOf({ name, deletions }: StoredSegment): string {
  return deletions ? name + deletions.identity : name;
}

export function liveRowsOf(segments: readonly StoredSegment[]): number {
  return segments.reduce((total, { rowCount, deletions }) => total + rowCount - (deletions?.cardinality ?? 0), 0);
}

export function hasColumn(schema: TableSchema, id: number): boolean {
  return schema.fields.some((field) => field.id === id);
}

/** Whether it was written before some generated column was added, which other engines then read as NULL. */
export function lacksGenerated(segment: StoredSegment, { columns }: TableDefinition): boolean {
  return columns.some(({ id, generatedFrom }) => generatedFrom && !hasColumn(segment.schema, id));
}

/** Empty for a snapshot that another engine wrote. */
export function lineageOf({ properties }: Snapshot): string[] {
  return typeof properties[LINEAGE] === "string" ? properties[LINEAGE].split(",") : [];
}

/** An earlier state, in the schema that it had then. */
export async function pastState(
  context: TableContext,
  now: TableState,
  selector: VersionSelector,
): Promise<TableState> {
  const { table, paimon } = now;
  const { schema, snapshot } = await paimon.version(selector, context.signal);
  if (snapshot?.properties[TABLE_ID] !== now.id) {
    throw new VarietalError("UNKNOWN_VERSION", `That snapshot is not one of the table ${table.label}`);
  }
  const state = new TableState(table, paimon, schema, snapshot, snapshot.id + 1);
  context.onClose(table.hold(state));
  return state;
}
