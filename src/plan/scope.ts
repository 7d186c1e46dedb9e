// What the names in an expression can refer to.

import { VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { Expr } from "../expr/expression.js";
import { invalidQuery } from "../functions/definition.js";
import { POSITION_COLUMN } from "../segment/positions.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import type { PlanNode } from "./plan.js";

export interface NamedExpr {
  readonly name: string;
  readonly expr: Expr;
}

export interface ScopeColumn extends NamedExpr {
  /** The name or alias of its table. */
  readonly qualifier?: string;
  /** A name in lower case that reaches it too, unless a column has that name. */
  readonly otherName?: string;
  /** Whether only a qualified name reaches it. */
  readonly isHidden?: boolean;
}

/** Rows with named columns. */
export interface Relation {
  readonly node: PlanNode;
  readonly columns: readonly NamedExpr[];
}

/** What a FROM clause gives. */
export interface Source {
  readonly node: PlanNode;
  readonly scope: Scope;
}

/** Names of columns, tables and struct fields match in any case, but one that matches exactly wins. */
export function findNamed<T extends { readonly name: string }>(items: readonly T[], name: string): T | undefined {
  const exact = items.filter((item) => item.name === name);
  const folded = name.toLowerCase();
  const matches = exact.length > 0 ? exact : items.filter((item) => item.name.toLowerCase() === folded);
  if (matches.length <= 1) return matches[0];
  const hint =
    exact.length > 0 ? "Qualify it, or give one an alias." : `Write ${matches.map((item) => item.name).join(" or ")}.`;
  throw new VarietalError("AMBIGUOUS_NAME", `The name ${name} could mean more than one thing`, { hint });
}

export function renamed(columns: readonly NamedExpr[], names: readonly string[] = []): readonly NamedExpr[] {
  if (names.length > columns.length) {
    throw invalidQuery(`${names.length} names are given for ${columns.length} columns`);
  }
  return columns.map(({ name, expr }, index) => ({ name: names[index] ?? name, expr }));
}

export function isDocument({ name, expr }: NamedExpr): boolean {
  return name === DOCUMENT_COLUMN && expr.type.kind === "VARIANT";
}

export class Scope {
  /** The names that have been taken for keys of `_doc` so far. */
  readonly usedKeys = new Set<string>();

  /** `outer` is that of the query around a subquery. */
  constructor(
    readonly columns: readonly ScopeColumn[],
    readonly outer?: Scope,
  ) {}

  /** What `*` stands for. */
  get visible(): readonly ScopeColumn[] {
    return this.columns.filter(({ isHidden }) => !isHidden);
  }

  /** Whether the name is a column's, or is in use as a key. */
  knows(name: string): boolean {
    return this.usedKeys.has(name) || this.column(name) !== undefined;
  }

  /** The columns of one table; undefined if no table has this name. */
  qualifiedBy(qualifier: string): Scope | undefined {
    const folded = qualifier.toLowerCase();
    const columns = this.columns.filter((column) => column.qualifier?.toLowerCase() === folded);
    return columns.length > 0 ? new Scope(columns.map((column) => ({ ...column, isHidden: false }))) : undefined;
  }

  column(name: string): ScopeColumn | undefined {
    const { visible } = this;
    return findNamed(visible, name) ?? visible.find(({ otherName }) => otherName === name.toLowerCase());
  }

  /** The column whose top-level keys can be named as if they were columns. */
  document(key: string): ScopeColumn | undefined {
    const documents = this.columns.filter(isDocument);
    if (documents.length <= 1) return documents[0];
    throw new VarietalError("AMBIGUOUS_NAME", `${key} could be a key of more than one source`, {
      hint: `Qualify it, as in ${documents[0].qualifier ?? "t"}.${key}.`,
    });
  }
}

const MAX_LISTED_NAMES = 12;

export function unknownName(name: string, known: readonly string[], isKey: boolean): VarietalError {
  const candidates = known.filter((each) => each !== POSITION_COLUMN);
  const listed = candidates.slice(0, MAX_LISTED_NAMES).join(", ") + (candidates.length > MAX_LISTED_NAMES ? ", …" : "");
  const suggestion = didYouMean(name, candidates) ?? (candidates.length > 0 ? `There are ${listed}.` : "");
  const wayOut = isKey ? `For a key that may not exist yet, write ${DOCUMENT_COLUMN}.${name}.` : "";
  const reason = isKey ? `No record has the key ${name}` : `There is no column ${name}`;
  return new VarietalError("UNKNOWN_COLUMN", reason, { hint: `${suggestion} ${wayOut}`.trim() || undefined });
}
