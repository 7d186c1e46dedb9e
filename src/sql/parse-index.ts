// CREATE, DROP and SHOW INDEX.

import type { Path } from "../core/path.js";
import type { SqlType } from "../core/types.js";
import type { Cursor } from "./cursor.js";
import { parseComment, parseProperties, parseSteps, parseTableName } from "./parse-table-parts.js";
import { parseType } from "./parse-type.js";

export interface MeasureSyntax {
  /** In lower case. */
  readonly function: string;
  /** Absent for `*`. */
  readonly steps?: Path;
  readonly type?: SqlType;
  readonly parameter?: string;
}

export interface IndexSyntax {
  readonly name: string;
  /** The first step of each is a column, or a key of `_doc`. */
  readonly targets: readonly Path[];
  /** The word after USING, in lower case. */
  readonly using: string;
  readonly measures?: readonly MeasureSyntax[];
  readonly properties: Readonly<Record<string, string>>;
}

/** `parts` name the table. */
export type IndexStatement = { readonly parts: readonly string[] } & (
  | { readonly kind: "createIndex"; readonly index: IndexSyntax; readonly ifNotExists: boolean }
  | { readonly kind: "dropIndex"; readonly name: string; readonly ifExists: boolean }
  | { readonly kind: "showIndexes" }
);

/** Undefined, with nothing taken, if some other statement comes next. */
export function parseIndexStatement(cursor: Cursor): IndexStatement | undefined {
  const tableAfter = (word: string): string[] => {
    cursor.expect(word);
    return parseTableName(cursor);
  };
  if (cursor.accept("CREATE", "INDEX")) {
    const ifNotExists = cursor.accept("IF", "NOT", "EXISTS");
    const name = cursor.name("a name for the index");
    return { kind: "createIndex", ifNotExists, parts: tableAfter("ON"), index: parseIndex(cursor, name) };
  }
  if (cursor.accept("DROP", "INDEX")) {
    const ifExists = cursor.accept("IF", "EXISTS");
    return { kind: "dropIndex", ifExists, name: cursor.name("an index"), parts: tableAfter("ON") };
  }
  const isShow = cursor.accept("SHOW", "INDEX") || cursor.accept("SHOW", "INDEXES");
  return isShow ? { kind: "showIndexes", parts: tableAfter("FROM") } : undefined;
}

/** From the list of targets on. */
export function parseIndex(cursor: Cursor, name: string): IndexSyntax {
  const targets = cursor.accept("(", ")") ? [] : cursor.list(() => parseSteps(cursor));
  const using = cursor.accept("USING") ? cursor.name("a kind of index").toLowerCase() : "inverted";
  const measures = cursor.accept("AGGREGATE") ? cursor.list(() => parseMeasure(cursor)) : undefined;
  const written = cursor.accept("PROPERTIES") || cursor.sees("(") ? parseProperties(cursor) : [];
  const properties = Object.fromEntries(
    Array.from(written, ([key, node]) => {
      if (node.kind === "string" || node.kind === "number") return [key, node.text];
      return node.kind === "boolean"
        ? [key, `${node.value}`]
        : cursor.fail("INVALID_QUERY", `The property ${key} must be quoted text`);
    }),
  );
  parseComment(cursor);
  return { name, targets, using, measures, properties };
}

function parseMeasure(cursor: Cursor): MeasureSyntax {
  const name = cursor.name("an aggregate").toLowerCase();
  return cursor.parenthesized(() => {
    if (cursor.accept("*")) return { function: name };
    if (cursor.sees("DISTINCT")) cursor.unsupported("DISTINCT in a star-tree");
    const isCast = cursor.accept("CAST", "(");
    let measure: MeasureSyntax = { function: name, steps: parseSteps(cursor) };
    if (isCast) {
      cursor.expect("AS");
      measure = { ...measure, type: parseType(cursor) };
      cursor.expect(")");
    }
    if (!cursor.accept(",")) return measure;
    if (cursor.peek().kind !== "number") cursor.expected("a number");
    return { ...measure, parameter: cursor.next().text };
  });
}
