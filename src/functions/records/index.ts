// What turns records into rows. SQL has no names for these.

import { VarietalError } from "../../core/errors.js";
import { type SqlType, VARCHAR } from "../../core/types.js";
import { allNull, type Flat } from "../../core/vector.js";
import { type Batch, isValueError, narrowToRows } from "../../expr/batch.js";
import type { Evaluate } from "../../expr/branching.js";
import type { Implementation } from "../../expr/implementation.js";
import { literal, literalVector } from "../../expr/literals.js";
import { concatenate, flatten, sequence } from "../../expr/vectors.js";
import type { Family } from "../definition.js";
import { build, byKernel } from "../kernel-call.js";
import { runFit } from "./fit.js";

/** Finds the rows in which an expression fails, by halving. They are NULL; or, for `reasons`, all others are. */
function catching(gives: "values" | "reasons"): Implementation {
  const attempt = (evaluate: Evaluate, batch: Batch, type: SqlType): Flat => {
    const { arena, length } = batch;
    try {
      const values = evaluate(batch);
      return flatten(arena, gives === "values" ? values : allNull(arena, type, length), type);
    } catch (error) {
      if (!(error instanceof VarietalError && isValueError(error))) throw error;
      if (length === 1)
        return literalVector(arena, gives === "values" ? literal(type, null) : literal(VARCHAR, error.reason));
      const halves = [sequence(arena, 0, length >> 1), sequence(arena, length >> 1, length - (length >> 1))];
      return concatenate(
        arena,
        halves.map((rows) => attempt(evaluate, narrowToRows(batch, rows), type)),
        type,
      );
    }
  };
  return { handlesNulls: true, takesUnboxed: true, evaluateArgument: attempt, run: ({ args }) => args[0] };
}

export const records: Pick<Family, "implementations"> = {
  implementations: {
    fit: { run: runFit },
    record_index: byKernel("recordIndexes"),
    record_field: byKernel("recordFields"),
    record_rest: byKernel("recordRests"),
    record_with: {
      handlesNulls: true,
      run: (call) => build(call, (kernels, address, builder) => kernels.recordsWith(address, builder), 0),
    },
    unless_failing: catching("values"),
    failure_of: catching("reasons"),
  },
};
