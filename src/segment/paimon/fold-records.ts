// The partial-update and aggregation engines build each row from several records, a column at a time.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { type Field, INTEGER_BITS, isInteger, isNumeric, slotBytes, typeName } from "../../core/types.js";
import { type Address, type Flat, flat } from "../../core/vector.js";
import { type Rows, rowsOf } from "../../expr/masks.js";
import { concatenate, copyFlat, flatten, takeFlat } from "../../expr/vectors.js";
import { extractJsonPaths } from "../../formats/json/index.js";
import { unsupported } from "../../formats/paimon/failures.js";
import type { Aggregate, MergeRules, PaimonField } from "../../formats/paimon/index.js";
import { specialize } from "../compact.js";
import type { MergedChunk, Parcel, ScanColumn, SegmentContext } from "../segment.js";
import { FoldFunction } from "./merge-abi.js";
import { flagsOf, MergeColumns, type MergeSplit, mergeWindows, type Window } from "./merge-windows.js";
import { keyList } from "./sorted-run.js";

const FUNCTIONS: ReadonlyMap<string, FoldFunction> = new Map(
  Object.entries({
    sum: FoldFunction.Sum,
    product: FoldFunction.Product,
    min: FoldFunction.Min,
    max: FoldFunction.Max,
    bool_and: FoldFunction.Min,
    bool_or: FoldFunction.Max,
    first_value: FoldFunction.First,
    last_value: FoldFunction.Last,
    first_non_null_value: FoldFunction.FirstNonNull,
    last_non_null_value: FoldFunction.LastNonNull,
    listagg: FoldFunction.Concatenate,
    collect: FoldFunction.JoinArrays,
    merge_map: FoldFunction.JoinMaps,
  }),
);

/** What a merged value is taken to cost, in memory and in work. */
const VALUE_BYTES = 32;

interface FieldFold {
  readonly field: PaimonField;
  readonly method: FoldFunction;
  readonly aggregate?: Aggregate;
  /** Its sequence group, or -1. */
  readonly group: number;
  /** The column whose values or NULLs decide the fold, if any do. */
  readonly input?: number;
}

function methodOf(field: PaimonField, aggregate: Aggregate): FoldFunction {
  const refusal = (feature: string): VarietalError =>
    unsupported(feature, undefined, "Leave that column out of the query, or run a full compaction of the table.");
  const method = FUNCTIONS.get(aggregate.function);
  if (method === undefined || !canFold(method, field)) {
    throw refusal(`The aggregate function ${aggregate.function} of column ${field.name}, a ${typeName(field.type)},`);
  }
  const dropsRepeats =
    aggregate.distinct && (method === FoldFunction.Concatenate || method === FoldFunction.JoinArrays);
  if (dropsRepeats) throw refusal(`The Paimon option fields.${field.name}.distinct`);
  return method;
}

function canFold(method: FoldFunction, { type, declared }: PaimonField): boolean {
  if (method === FoldFunction.Concatenate) return type.kind === "VARCHAR";
  if (method === FoldFunction.JoinArrays) return type.kind === "ARRAY";
  if (method !== FoldFunction.JoinMaps) return method < FoldFunction.Sum || isNumeric(type);
  // With these keys, Java tells apart values that are equal here.
  return type.kind === "MAP" && !/FLOAT|DOUBLE|LTZ|ROW|ARRAY|MAP|MULTISET|VARIANT/.test(declared.children[0].root);
}

function foldOf(field: PaimonField, rules: MergeRules, columns: MergeColumns): FieldFold {
  const { sequenceGroups, engine } = rules;
  const group = sequenceGroups.findIndex(({ sequence, members }) => [...sequence, ...members].includes(field));
  const aggregate = engine === "aggregation" || sequenceGroups.length > 0 ? rules.aggregates.get(field.id) : undefined;
  let method = aggregate ? methodOf(field, aggregate) : FoldFunction.LastNonNull;
  if (!aggregate && group >= 0) {
    method = sequenceGroups[group].sequence.includes(field) ? FoldFunction.Key : FoldFunction.Member;
  } else if (!aggregate && engine === "aggregation") {
    method = FoldFunction.Key;
  }
  const looksAtValues = method > FoldFunction.Last && method !== FoldFunction.First;
  return { field, method, aggregate, group, input: looksAtValues ? columns.addField(field) : undefined };
}

export async function* foldRecords(
  context: SegmentContext,
  split: MergeSplit,
  fields: readonly PaimonField[],
  wanted: readonly ScanColumn[],
): AsyncGenerator<Parcel<MergedChunk>> {
  const { rules } = split;
  const columns = new MergeColumns(context, rules);
  const sequences = rules.sequenceGroups.map(({ sequence }) => sequence.map((field) => columns.addField(field)));
  const folds = fields
    .filter(({ name }) => wanted.some(({ column }) => column === name))
    .map((field) => foldOf(field, rules, columns));
  // Where a fold only chooses a record, a path is read from the files and taken from that record.
  const outputs = folds.map(({ field, method }) =>
    wanted
      .filter(({ column }) => column === field.name)
      .map((column) => ({ column, source: method >= FoldFunction.Sum ? undefined : columns.add(column) })),
  );

  for await (const window of mergeWindows(context, split, columns)) {
    const { keys, stepsOf } = planSteps(window, rules, sequences);
    if (keys.count === 0) continue;
    const arena = context.arena.child();
    const vectors: Flat[] = [];
    folds.forEach((fold, index) => {
      const { values, rows } = foldColumn(window, fold, stepsOf(fold.group), keys, columns.kind);
      for (const { column, source } of outputs[index]) {
        const taken = takeFlat(window.arena, source === undefined ? values : window.column(source), rows);
        vectors[column.id] = copyFlat(arena, source === undefined ? computedAs(window.arena, taken, column) : taken);
      }
    });
    const work = keys.count * VALUE_BYTES * wanted.length;
    const holdsText = vectors.some(({ type }) => !isNumeric(type));
    yield {
      tasks: [{ format: "merged", rowCount: keys.count, vectors }],
      work,
      heldBytes: holdsText ? context.batchBytes : work,
      release: () => arena.free(),
    };
  }
}

function computedAs(arena: Arena, values: Flat, column: ScanColumn): Flat {
  if (!column.parsesJson) return values;
  return flatten(arena, specialize(arena, extractJsonPaths(arena, values, [column.path])[0], column));
}

/** The keys that have a row, and what each record does to the columns of a group. */
function planSteps(
  { arena, length, order, starts, keyCount, kinds, column }: Window,
  rules: MergeRules,
  sequences: readonly (readonly number[])[],
): { keys: Rows; stepsOf(group: number): Address } {
  const steps = arena.allocateZeroed(length * (sequences.length + 1));
  const stepsOf = (group: number): Address => steps + (group + 1) * length;
  const words = rules.sequenceGroups.flatMap(({ removesRowOnDelete }, group) => [
    keyList(arena, sequences[group].map(column)),
    Number(removesRowOnDelete),
    stepsOf(group),
    0,
  ]);
  const groups = [arena.copyInWords(words), sequences.length] as const;
  const survives = arena.allocate(keyCount);
  arena.runtime.kernels.mergePlanSteps(
    order,
    starts,
    keyCount,
    kinds,
    flagsOf(rules),
    ...groups,
    length,
    steps,
    survives,
  );
  return { keys: rowsOf(arena, survives, keyCount), stepsOf };
}

/** The row of `values` that each key ends with. Unless the fold computes, that is a row of any of the window's columns. */
export function foldColumn(
  { arena, length, order, starts, column }: Pick<Window, "arena" | "length" | "order" | "starts" | "column">,
  { field, method, aggregate, input }: Omit<FieldFold, "field" | "group"> & { readonly field: Field },
  steps: Address,
  keys: Rows,
  anyColumn: number,
): { values: Flat; rows: Rows } {
  const { type } = field;
  let values = column(input ?? anyColumn);
  if (method >= FoldFunction.Sum) {
    const spare = flat(type, keys.count, arena.allocateZeroed(keys.count * slotBytes(type)));
    values = concatenate(arena, [values, spare], type);
  }
  const bits = isInteger(type) ? INTEGER_BITS[type.kind] : type.kind === "FLOAT" ? 32 : 0;
  const digits = type.kind === "DECIMAL" ? [type.precision, type.scale] : [0, 0];
  const delimiter = arena.copyInText(aggregate?.delimiter ?? "");
  const settings = [method, Number(aggregate?.ignoresRetractions ?? false), bits, ...digits];
  const words = [
    keyList(arena, [values]),
    ...settings,
    delimiter.address,
    delimiter.length,
    arena.address,
    length,
    0,
    0,
    0,
  ];
  const address = arena.allocate(keys.count * 4);
  try {
    arena.runtime.kernels.mergeFoldColumn(
      arena.copyInWords(words),
      order,
      starts,
      steps,
      keys.address,
      keys.count,
      address,
    );
  } catch (error) {
    if (!(error instanceof VarietalError) || error.code === "MEMORY_LIMIT") throw error;
    throw new VarietalError(error.code, `Cannot merge column ${field.name}. ${error.reason}`);
  }
  return { values, rows: { address, count: keys.count } };
}
