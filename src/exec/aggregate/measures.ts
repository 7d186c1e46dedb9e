// How each aggregate of one thread reads a batch and adds it to its states.
import type { Arena } from "../../core/arena.js";
import { BIGINT } from "../../core/types.js";
import type { Address } from "../../core/vector.js";
import type { Batch } from "../../expr/batch.js";
import { Dictionary } from "../../expr/dictionary.js";
import { flatten, gathered, validityOf } from "../../expr/vectors.js";
import type { AggregateOptions } from "../../functions/definition.js";
import { argumentsOf } from "../../plan/plan.js";
import type { SinkSetting } from "../pipeline.js";
import { accumulatorFor, type GroupedRows } from "./accumulators.js";
import { addDistinct } from "./distinct.js";
import { asElementMeasure } from "./elements.js";
import { type Ids, KeyEncoder, wideIds } from "./key-encoder.js";
import type { Lanes } from "./lanes.js";
import { listPart } from "./lists.js";
import { Picker } from "./picks.js";
import type { AggregateState, MeasureSpec } from "./sink.js";

/** Reads a measure's input, and returns what adds it to the states. `mask` is 0, or the rows that count. */
export type Measure = (batch: Batch, mask: Address) => (lanes: Lanes, rows: KeyedRows) => unknown;

/** From a sum that met no NULL: its `presentLane` shows the batch's groups. */
export const MET_EVERY_GROUP = Symbol();

/** Where the rows go that a filter has left out. See `assembly/exec/totals.ts`. */
const NO_GROUP = -1;

function maskedIds({ arena, length }: Batch, ids: Address, mask: Address, other: number): Address {
  if (!mask) return ids;
  const masked = arena.allocate(length * 4);
  arena.runtime.kernels.maskIds(ids || arena.allocateZeroed(length * 4), mask, other, length, masked);
  return masked;
}

/** A batch's groups, widened only for a measure that needs that. */
export class KeyedRows implements GroupedRows {
  readonly arena: Arena;
  readonly length: number;
  #unmasked: Address | undefined;
  #groups: Address | undefined;

  constructor(
    private readonly batch: Batch,
    readonly narrow: Ids & { readonly mask: Address },
  ) {
    this.arena = batch.arena;
    this.length = batch.length;
  }

  /** Rows that do not count keep their groups too. */
  get unmasked(): Address {
    this.#unmasked ??= wideIds(this.batch, this.narrow);
    return this.#unmasked;
  }

  get groups(): Address {
    this.#groups ??= maskedIds(this.batch, this.unmasked, this.narrow.mask, NO_GROUP);
    return this.#groups;
  }
}

export function compileMeasure(
  setting: SinkSetting,
  spec: MeasureSpec,
  state: AggregateState["measures"][number],
): Measure {
  const ofElements = asElementMeasure(setting.evaluator, spec);
  if (ofElements) {
    const measure = compileMeasure(setting, ofElements.spec, state);
    return (batch) => {
      const { elements, owners } = ofElements.elementsOf(batch);
      const add = owners.count > 0 ? measure(elements, 0) : undefined;
      return (lanes, { groups }) => {
        const codes = groups && gathered(batch.arena, 4, groups, owners);
        add?.(lanes, new KeyedRows(elements, { codes, codeBytes: 4, mask: 0 }));
      };
    };
  }
  const { kind, type, input, distinct, options } = spec;
  if (options) return compileWithOptions(setting, spec, options, state);
  if (distinct) {
    const values = new KeyEncoder(setting, distinct.values);
    const pairs = new Dictionary(setting.own.runtime, distinct.pairs, BIGINT);
    return (batch, mask) => {
      // Here a row that does not count keeps its group, and its value becomes NULL.
      const ids = maskedIds(batch, values.ids(batch), mask, 0);
      return (lanes, { arena, length, unmasked: groups }) => {
        state.grid = addDistinct(lanes, state.grid, { arena, length, groups }, ids, values.dictionary, pairs);
      };
    };
  }
  const accumulator = accumulatorFor(kind, type);
  const evaluate = input && setting.evaluator.compile(input);
  return (batch) => {
    const vector = evaluate?.(batch);
    return (lanes, rows) => {
      accumulator.update(lanes, rows, vector);
      const held = vector?.form === "coded" ? vector.dictionary : vector;
      return kind === "sum" && held?.form === "flat" && !held.valid ? MET_EVERY_GROUP : undefined;
    };
  };
}

function compileWithOptions(
  { evaluator }: SinkSetting,
  { kind, type, input }: MeasureSpec,
  { order = [], gate }: AggregateOptions,
  state: AggregateState["measures"][number],
): Measure {
  const readers = argumentsOf({ input, options: { order } }).map((expr) => {
    const evaluate = evaluator.compile(expr);
    return (batch: Batch) => flatten(batch.arena, evaluate(batch), expr.type);
  });
  const evaluateGate = gate && evaluator.compile(gate);
  const picker = kind === "pick" ? new Picker(type, order[0]) : undefined;
  return (batch) => {
    const [values, ...keys] = readers.map((read) => read(batch));
    if (picker) return (lanes, rows) => picker.update(lanes, rows, [keys[0], values]);
    const valid = evaluateGate ? validityOf(batch.arena, evaluateGate(batch)) : values.valid;
    return (lanes, rows) => {
      state.parts ??= [];
      state.parts.push(listPart(lanes.arena, rows, valid, [values, ...keys]));
    };
  };
}
