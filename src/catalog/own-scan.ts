// One state of a table in the database's own warehouse, as something that FROM can name.
import { RecentMap } from "../core/recent-map.js";
import type { Condition } from "../core/scan-request.js";
import type { Field } from "../core/types.js";
import type { ScanPlan, TableSchema } from "../formats/paimon/index.js";
import { Pruner } from "../formats/paimon/pruning.js";
import { conditionKey } from "../segment/condition-key.js";
import type { FileSegments } from "../segment/file-table.js";
import type { TableIndex } from "../segment/indexes/definition.js";
import type { Sidecars } from "../segment/indexes/sidecars.js";
import { PaimonScan } from "../segment/paimon/paimon-table.js";
import type { ColumnTraits, FileFacts, Segment, SegmentContext, WholeSegment } from "../segment/segment.js";
import { timeKeyOf } from "./table-definition.js";
import { sidecarsOf, tableIndexes } from "./table-indexes.js";
import { hasColumn, liveRowsOf, rowsKeyOf, type StoredSegment, type TableState } from "./table-state.js";
import { timePruner } from "./time-pruning.js";

const REMEMBERED_PLANS = 32;

/** By condition. They go with their list of segments, and so with its state. */
const plans = new WeakMap<readonly StoredSegment[], RecentMap<string, ScanPlan>>();

const sidecars = new WeakMap<StoredSegment["entry"], Sidecars>();

export class OwnScan extends PaimonScan {
  /** With `only`, it has just those of the state's segments. */
  constructor(
    context: SegmentContext,
    fileSegments: FileSegments,
    readonly tableState: TableState,
    private readonly only?: readonly StoredSegment[],
  ) {
    super(`default_catalog.${tableState.table.label}`, context, fileSegments, tableState.paimon, tableState);
  }

  override get columns(): readonly Field[] {
    return this.tableState.definition.columns;
  }

  override get version(): string {
    const { id, schema, snapshot } = this.tableState;
    return `${id} ${schema.id} ${snapshot?.id} ${this.only?.map(({ name }) => name)}`;
  }

  override get traits(): ColumnTraits[] {
    const { primaryKey } = this.tableState.definition;
    return super.traits.map((each, index) => ({ ...each, isKey: primaryKey.includes(this.columns[index].name) }));
  }

  get indexes(): readonly TableIndex[] {
    return tableIndexes(this.tableState);
  }

  override async files(): Promise<FileFacts[]> {
    const timeKey = timeKeyOf(this.tableState.definition);
    const segments = this.only ?? (await this.tableState.segments(this.context));
    return (await super.files()).map((file, index) => {
      const { time } = segments[index].facts;
      return { ...file, times: time?.of === timeKey ? time : undefined };
    });
  }

  protected override wholeOf(segment: StoredSegment, parcels: Segment["parcels"]): WholeSegment | undefined {
    const { deletions, ordinal } = segment;
    // Another engine may not have recorded how many rows it deleted.
    if (ordinal !== undefined || (deletions && deletions.cardinality === undefined)) return undefined;
    const schemaId = this.tableState.schema.id;
    return { identity: rowsKeyOf(segment), schemaId, rowCount: liveRowsOf([segment]), parcels };
  }

  protected override sidecarsOf(segment: StoredSegment): Sidecars | undefined {
    if (segment.extraFiles.length === 0) return undefined;
    const known = sidecars.get(segment.entry) ?? sidecarsOf(this.tableState, segment);
    sidecars.set(segment.entry, known);
    return known;
  }

  async generatedColumns(): Promise<{ name: string; sql: string; isStored: boolean }[]> {
    const generated = this.tableState.definition.columns.filter(({ generatedFrom }) => generatedFrom);
    const schemas = generated.length === 0 ? [] : await this.rowSchemas();
    return generated.map(({ id, name, generatedFrom = "" }) => ({
      name,
      sql: generatedFrom,
      isStored: schemas.every((schema) => hasColumn(schema, id)),
    }));
  }

  /** Those that its rows were written in. */
  protected async rowSchemas(): Promise<TableSchema[]> {
    return (this.only ?? (await this.tableState.segments(this.context))).map(({ schema }) => schema);
  }

  /** The sealed segments that statistics do not rule out. */
  async segmentsMeeting(condition: Condition | undefined): Promise<StoredSegment[]> {
    return (await this.plan(condition)).splits.flatMap((split) =>
      "file" in split ? (split.file as StoredSegment) : [],
    );
  }

  protected override async plan(condition: Condition | undefined): Promise<ScanPlan> {
    const { schema } = this.tableState;
    const segments = this.only ?? (await this.tableState.segments(this.context));
    const remembered = plans.get(segments) ?? new RecentMap(REMEMBERED_PLANS);
    plans.set(segments, remembered);
    const key = conditionKey(condition);
    const known = remembered.get(key);
    if (known) return known;
    const { timeZone } = this.context.arena.runtime.setup;
    const pruner = new Pruner(schema, condition, timeZone);
    const isInTime = timePruner(this.tableState.definition, condition, timeZone);
    const kept = segments.filter(
      (segment) => isInTime(segment.facts) && pruner.keepsRecords(segment.entry, segment.schema, []),
    );
    const splits = kept.map((file) => ({ kind: "raw", file }) as const);
    const prunedFiles = segments.length - kept.length;
    return remembered.set(key, { fields: schema.fields, splits, prunedFiles });
  }
}
