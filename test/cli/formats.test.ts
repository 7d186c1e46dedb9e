import { tableFromIPC } from "apache-arrow";
import stringWidth from "string-width";
import { describe, expect, it } from "vitest";
import { BIGINT, DATETIME_NANOS, decimal, VARCHAR } from "../../src/core/types.js";
import { columnOf, resultOf } from "../results/support.js";
import { printed, printedBytes, printedQuery } from "./support.js";

const COLUMNS = [
  { name: "city", type: VARCHAR },
  { name: "n", type: BIGINT },
  { name: "amount", type: decimal(9, 2) },
];
const batch = (...rows: unknown[][]) => resultOf(COLUMNS, [rows]);
const SALES = [batch(["北京", 1639054811930692679n, "-1.50"]), batch([null, 7, null], ["", null, "20.00"])];
const TERMINAL = { isTTY: true, hasColors: () => true };
const HOSTILE = "\x1b[2J\x9b\u202e\x7f\r";

describe("table", () => {
  it("aligns wide text and puts numbers on the right", async () => {
    expect((await printed("table", SALES)).split("\n")).toEqual([
      "┌──────┬─────────────────────┬────────┐",
      "│ city │                   n │ amount │",
      "├──────┼─────────────────────┼────────┤",
      "│ 北京 │ 1639054811930692679 │  -1.50 │",
      "│ NULL │                   7 │   NULL │",
      "│      │                NULL │  20.00 │",
      "└──────┴─────────────────────┴────────┘",
      "3 rows",
      "",
    ]);
  });

  it("aligns characters that merge", async () => {
    const texts = ["👨‍👩‍👧", "e\u0301", "🇫🇷", "❤️", "👍🏽", "น้ำ", "한글".normalize("NFD"), "ｶﾞ", "😀é中"];
    const lines = (await printed("table", [columnOf(VARCHAR, texts)])).split("\n").slice(0, -2);
    expect(new Set(lines.map((line) => stringWidth(line)))).toEqual(new Set([9]));
  });

  it("tells NULL from the word, and dims it only on a terminal", async () => {
    const results = [columnOf(VARCHAR, [null, "NULL"])];
    expect(await printed("table", results)).toContain('│ NULL   │\n│ "NULL" │');
    expect(await printed("table", results, TERMINAL)).toContain('│ \x1b[2mNULL\x1b[22m   │\n│ "NULL" │');
  });

  it("escapes control characters in values and names", async () => {
    const text = await printed("table", [resultOf([{ name: "a\nb", type: VARCHAR }], [[[HOSTILE]]])]);
    expect(text).toContain("│ a\\nb ");
    expect(text).toContain("│ \\u001b[2J\\u009b\\u202e\\u007f\\r │");
  });

  it("keeps a plan's indentation", async () => {
    const plan = resultOf([{ name: "plan", type: VARCHAR }], [[["Limit"], ["  Scan"]]]);
    expect(await printed("table", [plan])).toContain("│ Limit  │\n│   Scan │");
  });

  it("shows the header of an empty result, and nothing for a result without columns", async () => {
    expect(await printed("table", [batch()])).toMatch(/│ city │ n │ amount │\n.*\n.*\n0 rows\n$/);
    expect(await printed("table", [resultOf([], [])])).toBe("");
  });

  it("prints a huge value whole, without padding the other rows to it", async () => {
    const huge = "x".repeat(5000);
    expect(await printed("table", [columnOf(VARCHAR, [huge, "ab"])])).toContain(`│ ${huge} │\n│ ab │`);
  });

  it("prints 100,000 rows", async () => {
    const numbers = Array.from({ length: 100_000 }, (_, row) => row);
    const lines = (await printed("table", [columnOf(BIGINT, numbers)])).split("\n");
    expect([lines.length, lines[3], lines.at(-4)]).toEqual([100_006, "│     0 │", "│ 99999 │"]);
  });
});

const SALES_SQL = `SELECT city, n, CAST(amount AS DECIMAL(9, 2)) AS amount
  FROM (VALUES ('北京', 1639054811930692679, -1.5), (NULL, 7, NULL), ('', NULL, 20)) AS t(city, n, amount)`;

describe("jsonl", () => {
  it("keeps every digit", async () => {
    expect((await printedQuery("jsonl", SALES_SQL)).split("\n")).toEqual([
      '{"city":"北京","n":1639054811930692679,"amount":-1.50}',
      '{"city":null,"n":7,"amount":null}',
      '{"city":"","n":null,"amount":20.00}',
      "",
    ]);
  });

  it("spells what JSON lacks as strings", async () => {
    const values = [Number.NaN, -1 / 0, Uint8Array.of(1, 255)];
    expect(await printedQuery("jsonl", "SELECT ? AS x, ? AS y, ? AS z", values)).toBe(
      '{"x":"NaN","y":"-Infinity","z":"Af8="}\n',
    );
  });

  it("is inert and still the same JSON on a terminal", async () => {
    const text = await printedQuery("jsonl", "SELECT ? AS x", [HOSTILE], TERMINAL);
    expect(text).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(text)).toEqual({ x: HOSTILE });
  });
});

describe("csv", () => {
  const fields = async (...texts: string[]) => {
    const sql = `SELECT * FROM (VALUES ${texts.map(() => "(?)")}) AS t(x)`;
    return (await printedQuery("csv", sql, texts)).split("\r\n").slice(1, -1);
  };

  it("has one header, and tells NULL from empty text", async () => {
    const header = '"city","n","amount"\r\n';
    expect(await printedQuery("csv", SALES_SQL)).toBe(
      `${header}北京,1639054811930692679,-1.50\r\n,7,\r\n"",,20.00\r\n`,
    );
    expect(await printedQuery("csv", `${SALES_SQL} WHERE n = 0`)).toBe(header);
  });

  it("quotes separators, quotes and line breaks", async () => {
    expect(await fields("a,b", 'say "hi"', "a\nb", "a;=1")).toEqual(['"a,b"', '"say ""hi"""', '"a\nb"', '"a;=1"']);
  });

  it("keeps formulas as text, in values, names and the lists of other statements", async () => {
    const formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1"];
    expect(await fields(...formulas, "-12.5", "a=b")).toEqual([...formulas.map((text) => `'${text}`), "-12.5", "a=b"]);
    expect(await printedQuery("csv", "SELECT -1e21 AS `=A1`")).toBe(`"'=A1"\r\n-1e+21\r\n`);
    expect(await printedQuery("csv", "CREATE TABLE t (`=A1` INT); DESC t")).toMatch(/^".*"\r\n'=A1,INT/);
  });

  it("escapes control characters only on a terminal", async () => {
    expect(await printedQuery("csv", "SELECT ? AS x", ["\x1b[2J"])).toBe('"x"\r\n\x1b[2J\r\n');
    expect(await printedQuery("csv", "SELECT ? AS x", ["\x1b[2J"], TERMINAL)).toBe('"x"\r\n\\u001b[2J\r\n');
  });
});

describe("arrow", () => {
  it("is one stream", async () => {
    const table = tableFromIPC(await printedBytes("arrow", [batch(), ...SALES]));
    expect([...table.getChild("n")]).toEqual([1639054811930692679n, 7n, null]);
    const whole = columnOf(BIGINT, [1], [2]).toIpc();
    expect(await printedBytes("arrow", [columnOf(BIGINT, [1]), columnOf(BIGINT, [2])])).toEqual(Buffer.from(whole));
  });

  it("fails rather than change a column's unit", async () => {
    const results = ["2024-01-01T00:00:00", "9999-01-01T00:00:00"].map((time) => columnOf(DATETIME_NANOS, [time]));
    await expect(printed("arrow", results)).rejects.toMatchObject({ code: "OVERFLOW" });
  });

  it("is not written to a terminal", async () => {
    await expect(printed("arrow", SALES, TERMINAL)).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  });
});
