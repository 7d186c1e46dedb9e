// GROUP BY, with ROLLUP and CUBE written out as grouping sets.

import type { Cursor } from "./cursor.js";
import { parseExpression, parseExpressionList } from "./parse-expression.js";
import { parseByClause } from "./parse-query.js";
import type { Expression, Select } from "./syntax.js";

type Sets = Expression[][];

const MAX_SETS = 256;

export function parseGroupBy(cursor: Cursor): Pick<Select, "groupBy" | "groupsByAll" | "groupingSets"> {
  if (cursor.accept("GROUP", "BY", "ALL")) return { groupBy: [], groupsByAll: true };
  const parts = parseByClause(cursor, "GROUP", () => parseSets(cursor));
  const sets = parts.length > 0 ? product(cursor, parts) : [[]];
  const groupBy = [...new Set(sets.flat())];
  const isPlain = parts.length === 0 || (sets.length === 1 && groupBy.length > 0);
  return { groupBy, groupingSets: isPlain ? undefined : sets };
}

function limited(cursor: Cursor, sets: Sets): Sets {
  return sets.length <= MAX_SETS ? sets : cursor.fail("INVALID_QUERY", `There are more than ${MAX_SETS} grouping sets`);
}

/** Every way to take one set from each part. */
function product(cursor: Cursor, parts: readonly Sets[]): Sets {
  return parts.reduce((sets, part) =>
    limited(
      cursor,
      sets.flatMap((set) => part.map((more) => [...set, ...more])),
    ),
  );
}

function parseSets(cursor: Cursor): Sets {
  const listOf = <T>(parseItem: (cursor: Cursor) => T): T[] => {
    const depth = cursor.enter();
    const items = cursor.list(() => parseItem(cursor));
    cursor.leave(depth);
    return items;
  };
  if (cursor.accept("GROUPING", "SETS")) return limited(cursor, listOf(parseSets).flat());
  if (cursor.sees("CUBE", "(") && cursor.accept("CUBE"))
    return product(
      cursor,
      listOf(parseKeys).map((keys) => [keys, []]),
    );
  if (cursor.sees("ROLLUP", "(") && cursor.accept("ROLLUP")) {
    const steps = limited(cursor, listOf(parseKeys));
    return limited(cursor, [...steps.map((_, dropped) => steps.slice(0, steps.length - dropped).flat()), []]);
  }
  return [parseKeys(cursor)];
}

/** One key, or any number in parentheses. */
function parseKeys(cursor: Cursor): Expression[] {
  if (cursor.accept("(", ")")) return [];
  return cursor.sees("(") && !cursor.seesParenthesizedQuery() && cursor.seesWithin(",")
    ? parseExpressionList(cursor)
    : [parseExpression(cursor)];
}
