// Aggregation on one thread. Group ids come from shared dictionaries, so a thread's states are plain arrays by id.
import { Layout } from "../../core/abi.js";
import { Arena } from "../../core/arena.js";
import { layoutOf, type SqlType } from "../../core/types.js";
import type { Address } from "../../core/vector.js";
import { asMostOfWhole, type Batch, narrowToRows, unlessValueError } from "../../expr/batch.js";
import { type Expr, isCheap } from "../../expr/expression.js";
import { countSet } from "../../expr/masks.js";
import { sequence } from "../../expr/vectors.js";
import type { AggregateKind, AggregateOptions } from "../../functions/definition.js";
import { argumentsOf } from "../../plan/plan.js";
import type { Sink, SinkSetting } from "../pipeline.js";
import type { BitGrid } from "./distinct.js";
import { checkForecast, type Forecast } from "./forecast.js";
import { type Encoder, type IdSource, KeyEncoder, type KeySpec, PairEncoder } from "./key-encoder.js";
import { type LaneBlocks, Lanes } from "./lanes.js";
import type { ListPart } from "./lists.js";
import { compileMeasure, KeyedRows, MET_EVERY_GROUP, type Measure } from "./measures.js";

export interface MeasureSpec {
  readonly kind: AggregateKind;
  readonly type: SqlType;
  readonly input?: Expr;
  /** In place of `input`: the values' ids, and the dictionary for their pairs with groups. */
  readonly distinct?: { readonly values: KeySpec; readonly pairs: Address };
  /** Picks and lists have these, and no others do. */
  readonly options?: AggregateOptions;
  /** DISTINCT, for a list. */
  readonly dropsRepeats?: boolean;
}

export interface AggregateSpec {
  readonly kind: "aggregate";
  readonly keys: readonly KeySpec[];
  /** For each key but the first, the dictionary that pairs the group so far with that key. */
  readonly pairs: readonly IdSource[];
  readonly measures: readonly MeasureSpec[];
  /** For keys without measures: once a thread has met so many groups, each batch has an output. */
  readonly enoughGroups?: number;
  readonly forecast?: Forecast;
}

/** Plain data. */
export interface AggregateState {
  readonly arena: Address;
  /** Which ids have had a row, if no `count(*)` or sum tells: a dictionary may hold values that were filtered out. */
  readonly seen: LaneBlocks;
  readonly measures: { readonly lanes: LaneBlocks; grid?: BitGrid; parts?: ListPart[] }[];
}

export function countsRows({ kind, input, distinct }: MeasureSpec): boolean {
  return kind === "count" && !input && !distinct;
}

export function seenLane(lanes: Lanes): Address {
  return lanes.lane("seen", 1);
}

export function emptyState(arena: Arena, spec: AggregateSpec): AggregateState {
  return { arena: arena.child().address, seen: {}, measures: spec.measures.map(() => ({ lanes: {} })) };
}

/** So many rows of a batch are tried first, when few groups are wanted. */
const FIRST_ROWS = 1024;

const MASKED_WITHOUT_KEYS: readonly AggregateKind[] = ["count", "sum", "min", "max"];

export class AggregateSink implements Sink {
  readonly state: AggregateState;
  readonly #arena: Arena;
  readonly #groups: Encoder | undefined;
  readonly #measures: readonly Measure[];
  readonly #marksSeen: boolean;
  /** Whether rows that do not count cost little and can do no harm: little is computed of them, and no sum overflows. */
  readonly #takesMasks: boolean;
  readonly #spec: AggregateSpec;
  #rowCount = 0;

  constructor(setting: SinkSetting, spec: AggregateSpec, state: AggregateState | undefined) {
    const { keys, pairs, measures } = spec;
    this.state = state ?? emptyState(setting.shared, spec);
    this.#arena = new Arena(setting.own.runtime, this.state.arena);
    const [first, ...others]: Encoder[] = keys.map((key) => new KeyEncoder(setting, key));
    this.#groups = others.reduce(
      (groups, key, index) => new PairEncoder(setting.own, pairs[index], [groups, key]),
      first,
    );
    this.#measures = measures.map((measure, index) => compileMeasure(setting, measure, this.state.measures[index]));
    this.#marksSeen = keys.length > 0 && !measures.some(countsRows);
    const inputs = measures.flatMap((measure) => measure.distinct?.values.expr ?? argumentsOf(measure));
    this.#spec = spec;
    this.#takesMasks =
      (keys.length > 0 || measures.every(({ kind, distinct }) => MASKED_WITHOUT_KEYS.includes(kind) && !distinct)) &&
      keys.every(({ expr }) => isCheap(expr)) &&
      inputs.every((input) => isCheap(input) && layoutOf(input.type) !== Layout.Int128);
  }

  consume(batch: Batch): true | undefined {
    const { enoughGroups, forecast } = this.#spec;
    if (enoughGroups !== undefined) return this.#addUntil(batch, enoughGroups);
    this.#rowCount += batch.length;
    if (forecast) checkForecast(batch.arena.runtime, forecast, this.#rowCount);
    const most = this.#takesMasks ? asMostOfWhole(batch) : undefined;
    const add = (most && unlessValueError(() => this.#read(most.whole, most.mask))) ?? this.#read(batch, 0);
    add();
    return undefined;
  }

  #addUntil(batch: Batch, enoughGroups: number): true | undefined {
    for (let start = 0, end = FIRST_ROWS; start < batch.length; start = end, end *= 8) {
      this.#read(narrowToRows(batch, sequence(batch.arena, start, Math.min(end, batch.length) - start)), 0)();
      const { size } = (this.#groups as Encoder).dictionary;
      const seen = seenLane(new Lanes(this.#arena, this.state.seen, size));
      if (countSet(batch.arena, seen, size) >= enoughGroups) return true;
    }
    return undefined;
  }

  hasEnough(): boolean {
    return true;
  }

  /** Does all that can fail on a value, and returns what changes the states. */
  #read(batch: Batch, mask: Address): () => void {
    const { arena, length } = batch;
    const ids = this.#groups?.codes(batch) ?? { codes: 0, codeBytes: 4 };
    const groupCount = this.#groups?.dictionary.size ?? 1;
    const updates = this.#measures.map((measure) => measure(batch, mask));
    return () => {
      const rows = new KeyedRows(batch, { codes: ids.codes, codeBytes: ids.codeBytes, mask });
      const lanesOf = (blocks: LaneBlocks): Lanes => new Lanes(this.#arena, blocks, groupCount);
      let marksSeen = this.#marksSeen;
      for (const [index, update] of updates.entries()) {
        if (update(lanesOf(this.state.measures[index].lanes), rows) === MET_EVERY_GROUP) marksSeen = false;
      }
      if (marksSeen) arena.runtime.kernels.markPresent(rows.groups, 0, length, seenLane(lanesOf(this.state.seen)));
    };
  }
}
