import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { decompress } from "fzstd";
import { describe, expect, it } from "vitest";
import { openDatabase } from "../lake/support.js";
import { dataPath, describeWithData } from "../support/data.js";
import { temporaryDirectory } from "../support/temporary.js";
import { repeated } from "./support.js";

async function setUp(records: readonly unknown[] = [], options = {}) {
  const root = temporaryDirectory({ "in.jsonl": records.map((record) => `${JSON.stringify(record)}\n`).join("") });
  const db = await openDatabase(undefined, options);
  const source = `'${join(root, "in.jsonl")}'`;
  async function copy(query: string, name: string, rest = "") {
    await db.query(`COPY (${query}) TO ? ${rest}`, [join(root, name)]);
    return readFileSync(join(root, name));
  }
  return { db, root, source, copy };
}

const TYPED = `SELECT 9223372036854775807 AS n, CAST(-1.5 AS DECIMAL(9,2)) AS d, CAST(2 AS DOUBLE) AS x, true AS b, NULL AS z,
  CAST('2024-02-29 01:02:03.5' AS DATETIME) AS at, CAST('2024-02-29' AS DATE) AS day, ? AS bytes, [?, 1e0] AS l, 'é"\\n' AS s`;

describe("COPY to JSON Lines", () => {
  it("keeps every digit, and names what JSON cannot spell", async () => {
    const { db, root } = await setUp();
    for (const name of ["a.jsonl", "a.csv"])
      await db.query(`COPY (${TYPED}) TO ?`, [Uint8Array.of(1, 255), Number.NaN, join(root, name)]);
    expect(readFileSync(join(root, "a.jsonl"), "utf8")).toBe(
      '{"n":9223372036854775807,"d":-1.50,"x":2.0,"b":true,"z":null,"at":"2024-02-29T01:02:03.5","day":"2024-02-29","bytes":"Af8=","l":["NaN",1.0],"s":"é\\"\\n"}\n',
    );
    expect(readFileSync(join(root, "a.csv"), "utf8")).toBe(
      '"n","d","x","b","z","at","day","bytes","l","s"\r\n9223372036854775807,-1.50,2.0,true,,2024-02-29T01:02:03.5,2024-02-29,0x01ff,"[""NaN"",1.0]","é""\n"\r\n',
    );
  });

  it("spreads records, and gives a key that is taken its full path", async () => {
    const { db, source, copy } = await setUp([{ id: 1, a: null }, { b: [{}] }, {}]);
    for (const [index, query] of [
      `SELECT *, 7 AS id, 8 AS \`_doc.id\` FROM ${source}`,
      `SELECT * FROM ${source} a, ${source} b`,
    ].entries()) {
      const lines = String(await copy(query, `${index}.json`))
        .trimEnd()
        .split("\n");
      expect(lines.map((line) => JSON.parse(line))).toEqual((await db.query(query)).rows);
    }
  });

  it("streams in order on two threads, plain or compressed", async () => {
    const records = repeated(100_000, (id) => ({ id, text: `row ${id} ${"x".repeat(id % 200)}` }));
    const { db, root, source, copy } = await setUp(records, { memoryLimit: "12MB", threads: 2 });
    const all = `SELECT * FROM ${source}`;
    const plain = await copy(all, "a.jsonl");
    expect(plain.equals(readFileSync(join(root, "in.jsonl")))).toBe(true);
    expect(plain.equals(gunzipSync(await copy(all, "a.jsonl.gz")))).toBe(true);
    expect(plain.equals(decompress(await copy(all, "a.jsonl.zst")))).toBe(true);
    expect((await db.query("SELECT count(*) AS n FROM ?", [join(root, "a.*")])).rows).toEqual([{ n: 300_000 }]);
    expect(gunzipSync(await copy(`${all} WHERE id < 0`, "none.jsonl.gz"))).toHaveLength(0);
    expect(decompress(await copy(`${all} WHERE id < 0`, "none.jsonl.zst"))).toHaveLength(0);
    expect(await copy(`${all} WHERE id < 0`, "none.jsonl")).toHaveLength(0);
  });
});

describeWithData("COPY of the sample orders to JSON Lines", () => {
  it("gives them back value for value", async () => {
    const { db, root, copy } = await setUp();
    const source = dataPath("writers", "orders.jsonl");
    await copy(`SELECT * FROM '${source}'`, "out.jsonl");
    const textOf = async (path: string) => (await db.query("SELECT CAST(_doc AS VARCHAR) AS text FROM ?", [path])).rows;
    expect(await textOf(join(root, "out.jsonl"))).toEqual(await textOf(source));
  });
});

describe("COPY to CSV", () => {
  it("guards formulas and quotes fields as the manual says", async () => {
    const parts = [
      "",
      "=",
      "+",
      "-",
      "@",
      "＝",
      " ",
      "\u3000",
      "\u00a0",
      "\t",
      "\r",
      "\n",
      "1",
      ".",
      '"',
      ";",
      ",",
      "a",
      "😀",
    ];
    const texts = parts.flatMap((a) =>
      parts.flatMap((b) => [a + b, `${a}${b}1`, `-1${a}${b}`, `${"y".repeat(15)}${a}${b}`]),
    );
    const records = [...texts.map((text) => ({ text })), { "=key": -3, text: null }, { late: { a: ["=1"] } }];
    const { source, copy } = await setUp(records);
    const query = `SELECT 1 AS first, *, 2 AS last FROM ${source}`;
    const field = (text: string) => {
      const inert = /^(?!-\d+(\.\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) ? `'${text}` : text;
      return /^$|[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
    };
    const written = String(await copy(query, "a.csv"));
    const lines = [...texts.map((text) => `1,${field(text)},,,2`), "1,,-3,,2", '1,,,"{""a"":[""=1""]}",2'];
    expect(written).toBe(`"first","text","'=key","late","last"\r\n${lines.join("\r\n")}\r\n`);
    expect(written).toContain("\r\n1,'=1,,,2\r\n");
  });

  it.each(["ORDER BY rand() LIMIT 20", "WHERE rand() < 0.5"])("has just the keys of the rows %s", async (clause) => {
    const { source, copy } = await setUp(Array.from({ length: 200 }, (_, n) => ({ [`k${n}`]: n })));
    const [header, ...lines] = String(await copy(`SELECT * FROM ${source} ${clause}`, "a.csv"))
      .trim()
      .split("\r\n");
    expect(header).toBe(lines.map((line) => `"k${line.replaceAll(",", "")}"`).join());
  });

  it("spills sampled rows that the memory cannot hold", async () => {
    const records = Array.from({ length: 20_000 }, (_, n) => ({ n, text: `${n}`.padEnd(1000, "x") }));
    const { source, copy } = await setUp(records, { memoryLimit: "16MB" });
    const lines = records.map(({ n, text }) => `${n},${text}\r\n`);
    const written = String(await copy(`SELECT * FROM ${source} WHERE rand() < 2`, "a.csv"));
    expect(written === `"n","text"\r\n${lines.join("")}`).toBe(true);
  });

  it("has a header even without rows, and takes its format from a property", async () => {
    const { copy } = await setUp();
    expect(String(await copy("SELECT 1 AS a, 2 AS b WHERE false", "a.txt", "PROPERTIES (format = 'tsv')"))).toBe(
      '"a"\t"b"\r\n',
    );
    expect(String(gunzipSync(await copy("SELECT 1 AS a", "a.CSV.gz")))).toBe('"a"\r\n1\r\n');
  });

  it("tells NULL from empty text, even in a lone column", async () => {
    const { db, root, source, copy } = await setUp([{ s: "a" }, { s: null }, { s: "" }, { s: 'b,"\r\n' }, {}]);
    await copy(`SELECT s FROM ${source}`, "a.csv");
    await db.load("t", join(root, "a.csv"));
    const { rows } = await db.query("SELECT s FROM t");
    expect(rows.map(({ s }) => s)).toEqual(["a", null, "", 'b,"\r\n', null]);
  });

  it.each(["a.csv", "a.tsv.gz"])("gives back from %s the rows that have only NULLs or empty text", async (name) => {
    const pairs = [null, "", "x"].flatMap((a) => [null, "x", ""].map((b) => ({ 'a "1"': a, b })));
    const records = [...pairs, pairs[0]];
    const { db, root, source, copy } = await setUp(records);
    await copy(`SELECT * FROM ${source}`, name);
    const { warnings } = await db.load("t", join(root, name));
    expect((await db.query("SELECT * FROM t")).rows).toEqual(records);
    expect(warnings).toEqual([expect.stringContaining("Kept 3 rows with no value")]);
    expect((await db.load("t", join(root, name), { csv: { keepBlankRows: false } })).rowCount).toBe(7);
  });

  it("runs a sort, a join and a grouping twice to the same effect", async () => {
    const { source, copy } = await setUp([{ k: 1 }, { k: 2, v: "x" }, { k: 2 }]);
    const query = `WITH c AS (SELECT k, count(*) AS n FROM ${source} GROUP BY k)
      SELECT a.*, c.n FROM ${source} a JOIN c ON a.k = c.k WHERE c.n = (SELECT max(n) FROM c) ORDER BY a._doc.v LIMIT 5`;
    expect(String(await copy(query, "a.csv"))).toBe('"k","v","n"\r\n2,,2\r\n2,x,2\r\n');
  });

  it("refuses keys that never repeat, and leaves no file", async () => {
    const { root, source, copy } = await setUp(repeated(17_000, (id) => ({ [`k${id}`]: 1 })));
    await expect(copy(`SELECT * FROM ${source}`, "a.csv")).rejects.toThrow("too many for CSV");
    expect(readdirSync(root)).toEqual(["in.jsonl"]);
  });
});
