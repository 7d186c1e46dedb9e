// SQL that other engines take. It is looked for only around a syntax error, so its words stay free as names.
import type { Token } from "./lexer.js";

const QUALIFY = "Use QUALIFY row_number() OVER (…) = 1.";
const SAMPLE = "Filter by rand() < share.";
const SHIFT = "Use bit_shift_left or bit_shift_right.";
const LIMIT = "Use LIMIT count OFFSET skip.";

/** The words that give it away, and a hint. */
const PHRASES: readonly (readonly [words: string, hint?: string])[] = [
  ["DISTINCT ON", QUALIFY],
  ["SELECT TOP", LIMIT],
  ["FETCH FIRST", LIMIT],
  ["FETCH NEXT", LIMIT],

  ["ORDER BY ALL", "Write ORDER BY 1, 2, …."],
  ["LIMIT ALL", "Leave it out."],
  ["WITH ROLLUP", "Write GROUP BY ROLLUP (…)."],

  ["* EXCLUDE", "Put the names in parentheses."],
  ["* REPLACE", "Write * EXCLUDE (a), … AS a."],
  ["PIVOT (", "Use aggregates with FILTER (WHERE …)."],
  ["UNPIVOT ("],
  ["TABLESAMPLE", SAMPLE],
  ["ASOF JOIN"],
  ["ASOF LEFT JOIN"],

  ["LATERAL VIEW", "Use unnest(…) in FROM."],

  ["UNION BY NAME"],
  ["FOR UPDATE"],
  ["AS MATERIALIZED"],
  ["IS UNKNOWN", "Write IS NULL."],
  ["AS UNSIGNED", "Cast to BIGINT or LARGEINT."],
  ["USING SAMPLE", SAMPLE],
  ["NOT SIMILAR TO", "Use NOT REGEXP."],
  ["SIMILAR TO", "Use REGEXP."],
  ["COLLATE", "Compare lower(text)."],
  ["AT TIME ZONE", "Use convert_tz(time, from, to)."],
  ["WITH TIME ZONE", "A DATETIME is in the database's timeZone."],
  ["< <", SHIFT],
  ["> >", SHIFT],
  ["/ /", "Write DIV."],
  ["* *", "Use pow(a, b)."],
  [", FROM", "Remove the last comma, or put the name `from` in backticks."],
  ["XOR", "Compare the conditions with !=."],
];

/** The name of what ends at most two tokens before the error at `at`, or goes on there. */
export function foreignSyntaxAt(tokens: readonly Token[], at: number): { name: string; hint?: string } | undefined {
  for (const [phrase, hint] of PHRASES) {
    const words = phrase.split(" ");
    // A doubled symbol counts only where its second half is the error: `>>` also closes two types.
    const reach = words[0] === words[1] ? 1 : Math.min(3, words.length + 1);
    for (let start = at - reach; start <= at; start++)
      if (words.every((word, index) => tokens[start + index]?.keyword === word))
        return { name: phrase.replace(/ \($|(?<=\W) (?=\W)/, ""), hint };
  }
  return undefined;
}
