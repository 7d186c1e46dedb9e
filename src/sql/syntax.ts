// The syntax tree. Operators are calls, named as in the function registry.
import type { SqlType } from "../core/types.js";
import type { IndexStatement } from "./parse-index.js";
import type { Span } from "./place.js";

import type { TableStatement } from "./table-syntax.js";

export type Expression = Span & ExpressionBody;

export type ExpressionBody =
  | { readonly kind: "null" }
  | { readonly kind: "boolean"; readonly value: boolean }
  | { readonly kind: "number" | "string"; readonly text: string }
  | { readonly kind: "binary"; readonly hex: string }
  /** `DATE '2024-02-29'` and its like. */
  | { readonly kind: "typedString"; readonly type: SqlType; readonly text: string }
  /** A name, or for `?` its place among the others. */
  | { readonly kind: "parameter"; readonly key: string | number }
  /** `a.b.c`: which parts are a qualifier, a column and keys is settled by the binder. */
  | { readonly kind: "name"; readonly parts: readonly string[] }
  | { readonly kind: "member"; readonly input: Expression; readonly key: string }
  | { readonly kind: "subscript"; readonly input: Expression; readonly index: Expression }
  | { readonly kind: "lambda"; readonly params: readonly string[]; readonly body: Expression }
  | Call
  | Subquery
  /** BETWEEN is an AND of two calls that share their first argument. */
  | { readonly kind: "and" | "or"; readonly parts: readonly Expression[] }
  /** `(a, b)`. */
  | { readonly kind: "row"; readonly parts: readonly Expression[] }
  | { readonly kind: "in"; readonly input: Expression; readonly list: readonly Expression[] }
  | { readonly kind: "cast"; readonly input: Expression; readonly type: SqlType }
  | { readonly kind: "interval"; readonly amount: Expression; readonly unit: string }
  | { readonly kind: "case"; readonly branches: readonly Branch[]; readonly otherwise?: Expression };

export interface Call {
  readonly kind: "call";
  /** In lower case. */
  readonly name: string;
  /** Empty for `count(*)`. */
  readonly args: readonly Expression[];
  readonly distinct?: boolean;
  readonly orderBy?: readonly OrderItem[];
  readonly separator?: Expression;
  readonly filter?: Expression;
  readonly over?: WindowSyntax;
  readonly ignoresNulls?: boolean;
}

export interface Subquery {
  readonly kind: "subquery";
  readonly use: "value" | "exists" | "in";
  readonly query: Query;
  /** The left side of IN, or of a comparison with ANY. */
  readonly operand?: Expression;
  /** For ANY, unless it is `=`. */
  readonly comparison?: "!=" | "<" | "<=" | ">" | ">=";
  /** For `lookup`: what the query's columns after the first must equal, and all that it names. */
  readonly lookup?: { readonly keys: readonly Expression[]; readonly names: string };
}

export type FrameBound = "unbounded" | "current" | { readonly offset: Expression; readonly follows: boolean };

export interface WindowSyntax {
  /** The named window that it adds to. */
  readonly base?: string;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly OrderItem[];
  readonly frame?: { readonly countsRows: boolean; readonly start: FrameBound; readonly end: FrameBound };
}

export interface NamedWindow extends WindowSyntax {
  readonly name: string;
}

export interface Branch {
  readonly when: Expression;
  readonly result: Expression;
}

export type SelectItem =
  | ({ readonly kind: "star"; readonly qualifier?: string; readonly excluded?: readonly string[] } & Span)
  | { readonly kind: "expression"; readonly expression: Expression; readonly alias?: string };

export interface Alias {
  readonly name: string;
  readonly columns?: readonly string[];
}

export type TableReference = Span & { readonly alias?: Alias; readonly asOf?: AsOf } & TableBody;

export interface AsOf {
  readonly by: "version" | "time";
  readonly value: Expression;
}

export type TableBody =
  | { readonly kind: "named"; readonly parts: readonly string[] }
  /** `files("path" = …)`; a quoted path is short for it. */
  | { readonly kind: "files"; readonly properties: ReadonlyMap<string, Expression> }
  | { readonly kind: "subquery"; readonly query: Query }
  | JoinSyntax
  | TableFunction
  // These two stand as the table of a `SELECT *`, which takes any ORDER BY and LIMIT.
  | { readonly kind: "set"; readonly operator: SetOperator; readonly parts: readonly Query[] }
  | { readonly kind: "values"; readonly rows: readonly (readonly Expression[])[] };

export interface TableFunction {
  readonly kind: "unnest";
  readonly name: "unnest" | "json_each" | "generate_series";
  readonly args: readonly Expression[];
}

export type SetOperator = "UNION ALL" | "UNION" | "INTERSECT" | "EXCEPT";

export interface JoinSyntax {
  readonly kind: "join";
  readonly type: "inner" | "left" | "right" | "full";
  /** For SEMI and ANTI: which rows of the named side are kept, without the other's columns. */
  readonly keeps?: "matched" | "unmatched";
  readonly left: TableReference;
  readonly right: TableReference;
  readonly on?: Expression;
  /** Those in `on`. */
  readonly subqueries?: Query["subqueries"];
  readonly using?: readonly string[];
}

export interface Select {
  readonly kind: "select";
  readonly distinct: boolean;
  readonly items: readonly SelectItem[];
  readonly from?: TableReference;
  readonly where?: Expression;
  readonly groupBy: readonly Expression[];
  /** GROUP BY ALL. */
  readonly groupsByAll?: boolean;
  /** With ROLLUP, CUBE or GROUPING SETS: the parts of `groupBy` that each grouping uses. */
  readonly groupingSets?: readonly (readonly Expression[])[];
  readonly having?: Expression;
  readonly windows?: readonly NamedWindow[];
  readonly qualify?: Expression;
}

export interface OrderItem {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface CommonTable extends Alias {
  readonly query: Query;
}

export interface Query {
  readonly kind: "query";
  readonly commonTables: readonly CommonTable[];
  readonly body: Select;
  readonly orderBy: readonly OrderItem[];
  readonly limit?: Expression;
  readonly offset?: Expression;
  /** Those in its own expressions. */
  readonly subqueries: readonly (Subquery & Span)[];
}

export interface Copy {
  readonly kind: "copy";
  readonly query: Query;
  readonly target: Expression;
  readonly properties: ReadonlyMap<string, Expression>;
}

export type Statement =
  | Query
  | Copy
  | { readonly kind: "explain"; readonly analyze: boolean; readonly query: Query }
  /** `ofTable` says that the query is all of one table. */
  | { readonly kind: "describe"; readonly query: Query; readonly ofTable: boolean }
  | IndexStatement
  | { readonly kind: "showSegments" | "showPaths" | "showShredding"; readonly query: Query }
  | CatalogStatement
  | TableStatement;

export type CatalogStatement =
  | {
      readonly kind: "createCatalog";
      readonly name: string;
      readonly ifNotExists: boolean;
      readonly comment?: string;
      readonly properties: ReadonlyMap<string, Expression>;
    }
  | { readonly kind: "dropCatalog"; readonly name: string; readonly ifExists: boolean }
  | { readonly kind: "setCatalog" | "showCreateCatalog"; readonly name: string }
  /** `parts` name a database, after its catalog or not. */
  | { readonly kind: "use"; readonly parts: readonly string[] }
  | { readonly kind: "showTables"; readonly parts: readonly string[]; readonly like?: string }
  | { readonly kind: "showDatabases"; readonly catalog?: string; readonly like?: string }
  | { readonly kind: "showCatalogs"; readonly like?: string };

export interface Script {
  readonly statements: readonly Statement[];
  /** How many `?` it holds. */
  readonly positionalCount: number;
  /** Pinot's query options, from SET and OPTION, by their names in lower case. */
  readonly options: ReadonlyMap<string, string>;
}
