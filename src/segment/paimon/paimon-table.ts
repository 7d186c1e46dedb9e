// One version of a Paimon table, as something that FROM can name.
import type { Condition } from "../../core/scan-request.js";
import type { Field } from "../../core/types.js";
import { unsupported } from "../../formats/paimon/failures.js";
import {
  type DataFile,
  type PaimonTable,
  planScan,
  type ScanPlan,
  type TableVersion,
} from "../../formats/paimon/index.js";
import { provesField } from "../../formats/parquet/index.js";
import { mapConcurrently } from "../../storage/concurrency.js";
import type { FileSegments } from "../file-table.js";
import { rowFinder } from "../indexes/row-finder.js";
import type { Clause } from "../indexes/search.js";
import type { Sidecars } from "../indexes/sidecars.js";
import {
  type ColumnTraits,
  DOCUMENT_COLUMN,
  type FileFacts,
  type ScanColumn,
  type Segment,
  type SegmentContext,
  type Table,
  type WholeSegment,
} from "../segment.js";
import { DataFiles } from "./data-files.js";
import { foldRecords } from "./fold-records.js";
import type { MergeSplit } from "./merge-windows.js";
import { findLosers } from "./pick-records.js";

/** It serves one statement. */
export class PaimonScan implements Table {
  constructor(
    readonly name: string,
    protected readonly context: SegmentContext,
    private readonly fileSegments: FileSegments,
    private readonly table: PaimonTable,
    private readonly state: TableVersion,
  ) {}

  get columns(): readonly Field[] {
    return this.state.schema.fields;
  }

  get version(): string {
    const { schema, snapshot } = this.state;
    return JSON.stringify([this.table.name, schema.id, snapshot?.manifestLists, snapshot?.indexManifest]);
  }

  get estimatedRows(): number {
    return this.state.snapshot?.recordCount ?? 0;
  }

  get traits(): ColumnTraits[] {
    const { fields, primaryKeys, partitionKeys } = this.state.schema;
    return fields.map((field) => ({
      isNullable: field.declared.nullable,
      isKey: primaryKeys.includes(field),
      isPartitionKey: partitionKeys.includes(field),
      comment: field.comment,
    }));
  }

  async showsKey(key: string): Promise<boolean> {
    const { plan, files } = await this.#plan(undefined);
    const [first] = plan.splits;
    if (first?.kind !== "raw" || first.file.deletions) return false;
    return provesField((await files.open(first.file)).facts.footer, DOCUMENT_COLUMN, key);
  }

  async segments(
    condition: Condition | undefined,
    clauses?: readonly Clause[],
  ): Promise<{ kept: Segment[]; prunedCount: number }> {
    const { plan, files } = await this.#plan(condition);
    const { merge: rules, mergeCondition } = plan;
    const kept = plan.splits.flatMap((split): Segment | Segment[] => {
      if (split.kind === "raw") {
        const { file } = split;
        const sidecars = this.sidecarsOf?.(file);
        const { columns, parcels } = this.#segment((context, wanted, test) =>
          files.parcels(
            context,
            file,
            wanted,
            test,
            undefined,
            sidecars && clauses && rowFinder(context, sidecars, clauses),
          ),
        );
        const whole = this.wholeOf?.(file, (context, wanted) => files.parcels(context, file, wanted, undefined));
        return { columns, parcels, whole, wholeSidecars: file.deletions ? undefined : sidecars };
      }
      if (!rules) throw new TypeError("A plan that merges has no rules");
      return this.#merged({ files, members: split.files, rules, condition: mergeCondition });
    });
    return { kept, prunedCount: plan.prunedFiles };
  }

  async files(): Promise<FileFacts[]> {
    const { files, all } = await this.#plan(undefined);
    const { runtime } = this.context.arena;
    return mapConcurrently(all, async (file) => {
      const { bucket, level, deletions } = file;
      const deletedCount =
        deletions?.cardinality ?? (await deletions?.load({ runtime, signal: this.context.signal }))?.count;
      return { ...(await files.open(file)).facts, bucket, level, deletedCount: deletedCount ?? 0 };
    });
  }

  protected wholeOf?(file: DataFile, parcels: Segment["parcels"]): WholeSegment | undefined;

  protected sidecarsOf?(file: DataFile): Sidecars | undefined;

  protected plan(condition: Condition | undefined): Promise<ScanPlan> {
    const { arena, signal } = this.context;
    return planScan(this.table, this.state, condition, { runtime: arena.runtime, signal });
  }

  async #plan(condition: Condition | undefined): Promise<{ plan: ScanPlan; files: DataFiles; all: DataFile[] }> {
    const { context } = this;
    const plan = await this.plan(condition);
    const all = plan.splits.flatMap((split) => (split.kind === "raw" ? split.file : split.files));
    return { plan, all, files: new DataFiles(context, this.fileSegments, this.state.schema, all) };
  }

  #merged(split: MergeSplit): Segment[] {
    const { files, members, rules } = split;
    if (rules.engine === "partial-update" || rules.engine === "aggregation") {
      return [this.#segment((context, columns) => foldRecords(context, split, this.state.schema.fields, columns))];
    }
    let losers: Promise<Map<DataFile, Uint8Array>> | undefined;
    return members.map((file) =>
      this.#segment((context, columns, test) =>
        files.parcels(context, file, columns, test, async () => {
          losers ??= findLosers(context, split, this.table.cache);
          return (await losers).get(file) as Uint8Array;
        }),
      ),
    );
  }

  #segment(parcels: Segment["parcels"]): Segment {
    return {
      columns: this.columns,
      parcels: (context, columns, condition) => {
        this.#checkReadable(columns);
        return parcels(context, columns, condition);
      },
    };
  }

  #checkReadable(wanted: readonly ScanColumn[]): void {
    for (const { name, declared } of this.state.schema.fields) {
      if (!declared.unsupported || !wanted.some(({ column }) => column === name)) continue;
      throw unsupported(
        `${declared.unsupported}, of column ${name},`,
        this.table.name,
        "Leave that column out of the query.",
      );
    }
  }
}
