import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openDatabase } from "../lake/support.js";
import { temporaryDirectory } from "../support/temporary.js";
import { repeated } from "./support.js";

const ROWS = 600;
const quarters = (row: number) => String((((row * 37) % 400) - 200) / 4);
const withOdd =
  (...odd: string[]) =>
  (row: number) =>
    odd[row - 300] ?? quarters(row);

const QUERIES = [
  "SELECT id, CAST(x AS VARCHAR), CAST(x AS BIGINT), CAST(x AS DECIMAL(30,2)), variant_typeof(x) = 'Double' FROM # ORDER BY id",
  "SELECT variant_typeof(x) = 'Double', variant_typeof(CAST(CAST(x AS DOUBLE) AS VARIANT)), x FROM (SELECT x FROM # ORDER BY x DESC, id LIMIT 40) AS s",
  "SELECT id % 7 AS k, variant_typeof(min(x)) = 'Double', max(x), count(DISTINCT x) FROM # GROUP BY k ORDER BY k",
  "SELECT id, variant_typeof(min(x)) = 'Double' FROM # GROUP BY id ORDER BY id",
  "SELECT count(*), sum(id) FROM # WHERE x > 3 OR x = -2.5 OR x IN (0, 1, 2, -7, 1.25)",
  "SELECT count(*) FROM # WHERE x >= 9007199254740993",
  "SELECT a.id, variant_typeof(b.x) = 'Double' FROM # AS a JOIN # AS b ON a.x = b.x AND a.id <= b.id ORDER BY a.id, b.id",
];

describe.each<[string, (row: number) => string]>([
  ["integers among fractions", quarters],
  ["a few fractions among integers", (row) => (row % 20 ? String(row) : `${row}.5`)],
  ["whole doubles too", withOdd("3.0")],
  ["a negative zero", withOdd("-0.0")],
  ["doubles too large to have a fraction", withOdd("1e300", "9007199254740992.0")],
  ["an integer that no double equals", withOdd("9007199254740993")],
  ["other kinds", withOdd("null", '"7"', "true", "[1]")],
  ["numbers that turn into text", (row) => (row < 330 ? quarters(row) : `"${quarters(row)}"`)],
])("a path that holds %s", (_, spell) => {
  it("answers from a table and from the file as its boxed values do, cold and cached", async () => {
    const root = temporaryDirectory({
      "in.jsonl": repeated(ROWS, (row) => `{"id":${row},"x":${spell(row)},"text":${JSON.stringify(spell(row))}}`).join(
        "\n",
      ),
    });
    const db = await openDatabase(join(root, "db"));
    await db.load("t", join(root, "in.jsonl"));
    const from = (source: string, x = "x") => `(SELECT CAST(id AS INT) AS id, ${x} AS x FROM ${source})`;
    const boxed = from(
      "t",
      "CAST(parse_json(concat('[', CAST(text AS VARCHAR), ',', CAST(id AS VARCHAR), ']')) AS VARIANT)[0]",
    );
    for (const query of QUERIES) {
      const answer = async (source: string) =>
        (await db.query(query.replace(/#( AS \w)?/g, (_, alias = " AS r") => source + alias))).rows.map(Object.values);
      const expected = await answer(boxed);
      for (const source of ["t", "t", `'${join(root, "in.jsonl")}'`])
        expect(await answer(from(source)), query).toEqual(expected);
    }
  });
});
