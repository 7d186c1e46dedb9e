import { type ColumnId, type Expr, summarize } from "../expr/expression.js";
import { invalidQuery } from "../functions/definition.js";
import type { PlanNode } from "./plan.js";

/** An operator that an expression needs below it, to define some of its columns: a subquery's join, or a window. */
export interface Extension {
  readonly isWindow: boolean;
  /** `prepare` must be given each expression that the operator takes from the query around it. */
  attach(input: () => PlanNode, prepare: (expr: Expr) => Expr): PlanNode;
}

/** Where each belongs is known only once all of a SELECT is bound: below its aggregation, or above. */
export class Extensions {
  readonly #waiting = new Map<ColumnId, Extension>();
  readonly #attached = new Set<Extension>();

  add(ids: Iterable<ColumnId>, extension: Extension): void {
    for (const id of ids) this.#waiting.set(id, extension);
  }

  /** Those of an expression's columns that an extension defines. */
  idsIn(expr: Expr): ColumnId[] {
    return summarize(expr).columns.filter((id) => this.#waiting.has(id));
  }

  usesWindow(expr: Expr): boolean {
    return summarize(expr).columns.some((id) => this.#waiting.get(id)?.isWindow);
  }

  /**
   * Puts on `root` those that `exprs` need and that are not in place yet. `clause` is given where windows are not allowed.
   * `rewrite` makes an expression fit to stand on `root`.
   */
  attach(root: PlanNode, exprs: readonly Expr[], clause?: string, rewrite = (expr: Expr): Expr => expr): PlanNode {
    if (this.#waiting.size === 0) return root;
    let top = root;
    const provide = (expr: Expr): Expr => {
      for (const id of summarize(expr).columns) {
        const extension = this.#waiting.get(id);
        if (!extension || this.#attached.has(extension)) continue;
        if (extension.isWindow && clause) {
          throw invalidQuery(`A window function cannot stand in ${clause}`, "QUALIFY filters by one.");
        }
        this.#attached.add(extension);
        top = extension.attach(
          () => top,
          (used) => provide(rewrite(used)),
        );
      }
      return expr;
    };
    exprs.forEach(provide);
    return top;
  }
}
