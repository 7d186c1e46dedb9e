// The sinks in which writing ends. Rows are shredded batch by batch, and row groups are then encoded column by column.
import type { Address, Flat } from "../../core/vector.js";
import type { Expr } from "../../expr/expression.js";
import { countSet } from "../../expr/masks.js";
import { copied, copyFlat, flatten } from "../../expr/vectors.js";
import {
  bytesOf,
  type EncodedChunk,
  encodeChunk,
  type FilePlan,
  type Fragment,
  type LeafPlan,
  type PageLimits,
  RUN_WORDS,
  shredRows,
} from "../../formats/parquet-writer/index.js";
import type { StoredBatch } from "../collect.js";
import type { Sink, SinkSetting } from "../pipeline.js";
import { type TextSpec, textSink } from "./text-sink.js";

export interface ShredSpec {
  readonly kind: "shred";
  /** The columns, and then perhaps the rows' times in milliseconds. */
  readonly exprs: readonly Expr[];
  /** It may change between waves. Without it, or below `minBytes`, rows come out as a boxed `StoredBatch`. */
  plan?: FilePlan;
  readonly minBytes: number;
}

export interface TimedFragment extends Fragment {
  readonly timeRange?: readonly [minMs: number, maxMs: number];
  /** How many rows have a time. */
  readonly timedCount?: number;
}

/** A task is one column chunk: its rows are runs, as `encodeChunk` takes them, with the leaf's index and the `Coding` to spare. */
export interface EncodeSpec extends PageLimits {
  readonly kind: "encode";
  readonly leaves: readonly LeafPlan[];
}

/** The `Coding` is in the low bits of a task's spare word. */
export const CODING_BITS = 2;

export type WriteSpec = ShredSpec | EncodeSpec | TextSpec;

export function createWriteSink(setting: SinkSetting, spec: WriteSpec): Sink {
  if (spec.kind === "text") return textSink(setting, spec);
  return spec.kind === "shred" ? shredSink(setting, spec) : encodeSink(setting, spec);
}

function shredSink({ shared, evaluator }: SinkSetting, spec: ShredSpec): Sink {
  const evaluators = spec.exprs.map((expr) => evaluator.compile(expr));
  return {
    consume(batch): StoredBatch | TimedFragment {
      const { arena, length } = batch;
      const { plan, exprs, minBytes } = spec;
      const vectors = evaluators.map((evaluate, index) => flatten(arena, evaluate(batch), exprs[index].type));
      if (!plan || bytesOf(arena, vectors) < minBytes) {
        const kept = shared.child();
        return { arena: kept.address, length, vectors: vectors.map((vector) => copyFlat(kept, vector)) };
      }
      const fragment = shredRows(shared, plan, vectors.slice(0, plan.columns.length));
      const times: Flat | undefined = vectors[plan.columns.length];
      if (!times) return fragment;
      const bounds: Address = arena.allocate(16);
      arena.runtime.kernels.boundIntegers(times.data, times.valid, length, bounds);
      const [minMs, maxMs] = [bounds, bounds + 8].map((at) => arena.runtime.view.getFloat64(at, true));
      const timedCount = times.valid ? countSet(arena, times.valid, length) : length;
      return minMs <= maxMs ? { ...fragment, timeRange: [minMs, maxMs], timedCount } : fragment;
    },
  };
}

function encodeSink({ shared }: SinkSetting, spec: EncodeSpec): Sink {
  return {
    consume({ arena, column }): { chunk?: EncodedChunk } {
      const runs = column(0) as Flat;
      const spare = arena.runtime.u32[(runs.data >>> 2) + RUN_WORDS - 1];
      const chunk = encodeChunk(arena, spec.leaves[spare >> CODING_BITS], runs, spec, spare % (1 << CODING_BITS));
      if (!chunk) return {};
      const spans = chunk.spans.map(({ address, length }) => ({
        address: copied(shared.child(), address, length),
        length,
      }));
      return { chunk: { ...chunk, spans } };
    },
  };
}
