import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { failure, openForTest, tuples } from "../support/database.js";
import { Random } from "../support/random.js";
import { temporaryDirectory } from "../support/temporary.js";
import { bytesOf, type Content, filesCall, type Properties, read, TINY_PIECES } from "./support.js";

const CLEAN = 'id,name,price,day\n1,Zoë,1234.5,2024-01-31\n2,"Lee, Al",0.25,2024-02-01\n';
const ROWS = [
  { id: 1, name: "Zoë", price: 1234.5, day: "2024-01-31" },
  { id: 2, name: "Lee, Al", price: 0.25, day: "2024-02-01" },
];
const dated = (first: string, second: string) => CLEAN.replace("2024-01-31", first).replace("2024-02-01", second);

describe("a file as people save it", () => {
  it.each<[string, Content, Properties?]>([
    ["clean", CLEAN],
    ["a byte order mark", `\ufeff${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["blank lines and empty rows", `\n${CLEAN.replaceAll("\n", "\n\n,,,\n  \n")}`],
    ["padding", `${CLEAN},,,\n"","","",""\n`.replaceAll("\n", "\r\n")],
    ["no final newline", CLEAN.trim()],
    ["a delimiter after each line", CLEAN.replaceAll("\n", ",\n")],
    ["spaces after delimiters", CLEAN.replace(/,(?! )/g, ", ")],
    ["tabs", CLEAN.replace(/,(?! )/g, "\t")],
    ["decimal commas", "id;name;price;day\n1;Zoë;1.234,5;31.01.2024\n2;Lee, Al;0,25;01.02.2024\n"],
    ["thousands", CLEAN.replace("1234.5", '"1,234.50"')],
    ["spaces between thousands", CLEAN.replace("1234.5", '"1\u202f234,5"').replace("0.25", '"0,25"')],
    ["Excel's sep=", `sep=|\n${CLEAN.replace(/,(?! )/g, "|")}`],
    ["a title", `Sales report\nMade on 1 May, by Al\n\n${CLEAN}`],
    ["a padded title", `Sales,,,\n${CLEAN}`],
    ["names of groups above the header", `Who,,What,\n${CLEAN}`],
    ["comments and a total", `# by "Al"\n${CLEAN}# sum,,1234.75,\n`, { skip_prefix: "#" }],
    ["spaces in the header", CLEAN.replace("id,name", " id ,name ")],
    ["the month first", dated("1/31/2024", "2/1/2024")],
    ["the day first", dated("31-01-2024", "01-02-2024")],
    ["names of months", dated("31-Jan-24", '"February 1, 2024"')],
    ["files joined", CLEAN.replace("\n2,", "\n\ufeffid,name,price,day\r\n2,").concat("id,name,price,day")],
    ["gzip", gzipSync(CLEAN)],
    ["Windows-1252", Buffer.from(CLEAN, "latin1"), { encoding: "windows-1252" }],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), { encoding: "utf-16le" }],
    ["no header", CLEAN.slice(CLEAN.indexOf("\n")), { names: "id,name,price,day" }],
  ])("reads alike with %s", async (_, content, properties) => {
    const { rows, types } = await read("A.CSV", content, properties);
    expect(rows).toEqual(ROWS);
    expect(types).toEqual(["BIGINT", "VARCHAR", "DOUBLE", "DATE"]);
  });

  it.each<[string, RegExp[]]>([
    [CLEAN, []],
    ["zip,word\n01234,x\n90210,1\n60601,y\n10001,z\n", []],
    ["name,n\nAl,1\nTotal,1\n\n", [/last row of a.csv.*"skip_prefix" = 'Total,'/]],
    [`n,m\n1,2\n${"NA,3\n".repeat(50)}`, [/n is VARCHAR because of 'NA' \(a.csv, line 3\).*"null_text"/]],
    ["id,price\n,USD\n1,2.5\n2,3\n", [/price is VARCHAR because of 'USD' \(a.csv, line 2\)/]],
    ["price,weight\n$2.50,3 kg\n", [/price .*'\$2.50'.*unit/, /weight .*'3 kg'.*unit/]],
    ["order_date,n\n45316,45316\n", [/order_date .*1899-12-30/]],
  ])("warns of what %j may mean", async (content, warnings) => {
    expect((await read("a.csv", content)).warnings).toEqual(warnings.map((each) => expect.stringMatching(each)));
  });

  it("fills an integer column from whole numbers with a point, and names a column that nearly matches", async () => {
    const db = await openForTest();
    await db.query("CREATE TABLE t (n BIGINT, order_id INT)");
    const load = (text: string) => db.load("t", bytesOf(text), { format: "csv" });
    const { warnings } = await load("n,Order ID\n9007199254740993.0,1\n10.00 ,2\n,3\n");
    expect(warnings).toEqual([expect.stringMatching(/Order ID does not fill the table's order_id/)]);
    expect(await tuples(db, "SELECT n FROM t")).toEqual([[9007199254740993n], [10], [null]]);
    for (const cell of ["1.50", "1.000"]) await expect(load(`n\n${cell}\n`)).rejects.toThrow(`which '${cell}' is not`);
  });

  it("leaves out the headers of joined files of text, in whichever piece they lie", async () => {
    const joined = '\ufeff"from","to"\r\nfrom,to\r\n"from","tom"\r\n'.repeat(40);
    const readWith = async (properties: Properties) =>
      read("a.csv", joined, properties, await openForTest(TINY_PIECES));
    const { rows, warnings } = await readWith({});
    expect(rows.map(({ to }) => to).join()).toBe(Array(40).fill("to,tom").join());
    expect(warnings).toEqual([expect.stringMatching(/^Left out 39 rows repeating the header/)]);
    expect((await readWith({ all_text: "true" })).rows).toEqual(rows);
    expect((await read("a.csv", "a,b\na,b\n", { keep_repeated_headers: "true" })).rows).toEqual([{ a: "a", b: "b" }]);
    expect(await read("a.csv", "word\nword\n")).toMatchObject({
      rows: [{ word: "word" }],
      warnings: [expect.stringMatching(/^Kept 1 row repeating the header/)],
    });
  });

  it("says that it skipped a title", async () => {
    expect((await read("a.csv", `Sales report\n\n${CLEAN}`)).warnings).toEqual([
      expect.stringContaining("line 3 of a.csv"),
    ]);
  });

  it.each<[Content, string, object, RegExp]>([
    [
      "a,d\nx,\ny,01/02/2024\n",
      "AMBIGUOUS_INPUT",
      { line: 3 },
      /01\/02\/2024.*column d.*"date_order" = 'dmy' or 'mdy'/s,
    ],
    ["a;n\nx;1.234\n", "AMBIGUOUS_INPUT", { line: 2 }, /1\.234.*"decimal"/s],
    ['a,n\nx,"1,234"\n', "AMBIGUOUS_INPUT", { line: 2 }, /"decimal"/],
    ["100,Zook\n101,Al\n", "AMBIGUOUS_INPUT", { line: 1 }, /"header"/],
    [Buffer.from(CLEAN, "latin1"), "BAD_CSV", { line: 2, column: 5 }, /"encoding"/],
    [Buffer.from(CLEAN, "utf16le"), "BAD_TEXT", {}, /UTF-16.*"encoding"/s],
    ['a,b\n"1\n2",x\n3\n', "BAD_CSV", { line: 4 }, /1 cell, and not 2/],
    ["a,b\n1,2,3\n4,5,6\n", "BAD_CSV", { line: 2 }, /3 cells/],
    ['a,b\n1,"x"y\n', "BAD_CSV", { line: 2, column: 6 }, /closing quote/],
    ['a,b\n1,"x\n2,y\n', "BAD_CSV", { line: 2, column: 3 }, /never closed/],
  ])("names the cause and the option for %j", async (content, code, place, message) => {
    const details = { file: "a.csv", ...place, message: expect.stringMatching(message) };
    await expect(read("a.csv", content)).rejects.toMatchObject(failure(code as "BAD_CSV", details));
  });

  it.each<[string, Properties, object[]]>([
    ["d\n01/02/2024\n", { date_order: "mdy" }, [{ d: "2024-01-02" }]],
    ["d,e\n01/02/2024,13/02/2024\n", {}, [{ d: "2024-02-01", e: "2024-02-13" }]],
    ["n;m\n1.234;0,5\n", {}, [{ n: 1234, m: 0.5 }]],
    ["n;m\n1.234;5\n", { decimal: "." }, [{ n: 1.234, m: 5 }]],
    ["1,x\n", { header: "false" }, [{ column1: 1, column2: "x" }]],
    ["land,2019,2020\nDE,1,2\n", {}, [{ land: "DE", 2019: 1, 2020: 2 }]],
    ["a,A,,a_2,__proto__\n1,2,3,4,5\n", {}, [JSON.parse('{"a":1,"A_3":2,"column3":3,"a_2":4,"__proto__":5}')]],
    ['a,b,c\n"",,5" x \n', {}, [{ a: "", b: null, c: '5" x ' }]],
    [
      'a,b\n"x\\"y",NA\nz,1\n',
      { escape: "\\", null_text: "NA" },
      [
        { a: 'x"y', b: null },
        { a: "z", b: 1 },
      ],
    ],
    [
      "a,b\n1\n,\n",
      { pad_rows: "true", keep_blank_rows: "true" },
      [
        { a: 1, b: null },
        { a: null, b: null },
      ],
    ],
    ['a\tb\n"x\t1\n', { quote: "", all_text: "true" }, [{ a: '"x', b: "1" }]],
    ["tags\na;b\nc;d\n", {}, [{ tags: "a;b" }, { tags: "c;d" }]],
    ["a,b\n", {}, []],
  ])("reads %j with %j", async (content, properties, rows) => {
    expect((await read("a.csv", content, properties)).rows).toEqual(rows);
  });
});

describe("a column's type", () => {
  it.each<[string[], string, unknown[]?]>([
    [["007", "8"], "VARCHAR"],
    [["+4915112345678"], "VARCHAR"],
    [["10.100.200.123"], "VARCHAR"],
    [["1.2.10"], "VARCHAR"],
    [["12e345"], "VARCHAR"],
    [["Nan"], "VARCHAR"],
    [["00010101"], "VARCHAR"],
    [["2024-02-30"], "VARCHAR"],
    [["1".repeat(39)], "VARCHAR"],
    [["9223372036854775807", "-1"], "BIGINT", [9223372036854775807n, -1]],
    [["9223372036854775808"], "LARGEINT", [9223372036854775808n]],
    [["9007199254740993", "0.5"], "DECIMAL(38,1)", ["9007199254740993.0", "0.5"]],
    [["123456789012345.68"], "DECIMAL(38,2)"],
    [["0.30000000000000004", "0.10000000000000001"], "DOUBLE", [0.1 + 0.2, 0.1]],
    [["1e3", "-inf", "NaN", " ", ".5"], "DOUBLE", [1000, -Infinity, NaN, null, 0.5]],
    [["TRUE", "false"], "BOOLEAN", [true, false]],
    [["9:05", "10:00:01"], "TIME", ["09:05:00", "10:00:01"]],
    [["2024-01-02", "2024-01-02T03:00:00+02:00"], "DATETIME", ["2024-01-02T00:00:00", "2024-01-02T01:00:00"]],
    [
      ["1/13/2024 12:05 AM", "Fri, 5 Jan 2024 13:00:00 GMT"],
      "DATETIME",
      ["2024-01-13T00:05:00", "2024-01-05T13:00:00"],
    ],
    [["2024-01-02 03:04:05.123456789"], "DATETIME(9)", ["2024-01-02T03:04:05.123456789"]],
  ])("for %j is %s", async (cells, type, values = cells) => {
    const { rows, types } = await read("a.csv", `k,v\n${cells.map((cell) => `x,"${cell}"\n`).join("")}`);
    expect([types[1], rows.map(({ v }) => v)]).toEqual([type, values]);
  });

  it("holds for the last line, and for every file", async () => {
    const db = await openForTest(TINY_PIECES);
    db.registerFile("d/1.csv", bytesOf(`a,b,c\n${"1,2,3\n".repeat(20_000)}1.5,word,3\n`));
    db.registerFile("d/2.csv", bytesOf("C;new\n03;1\n"));
    expect(await tuples(db, "SELECT sum(a), max(b), min(c), count(new) FROM 'd/'")).toEqual([
      [20_001.5, "word", "03", 1],
    ]);
    expect(await tuples(db, "SELECT min(c) FROM 'd/1.csv'")).toEqual([[3]]);
  });
});

it("reads short numbers of every shape", async () => {
  const cells = Array.from({ length: 100 }, (_, at) => `${"987654321".slice(at % 10)}.${"01234".slice(at / 20)}`);
  const { rows } = await read("a.csv", `x,n\n${cells.map((cell) => `${cell},${cell.split(".")[0] || 0}\n`).join("")}`);
  const expected = cells.map((cell) => ({ x: Number(cell), n: Math.trunc(Number(cell)) }));
  expect(rows).toEqual(expected);
});

it("cuts pieces between records, whatever the quotes hold", async () => {
  const random = new Random(4);
  const text = () =>
    `x${Array.from({ length: random.below(30) }, () => ['"', "\n", "\r\n", ",", " ", "é", "z"][random.below(7)]).join("")}`;
  const rows = Array.from({ length: 500 }, (_, id) => ({ id, a: text(), b: `${id}" pipe` }));
  const path = join(temporaryDirectory(), "a.csv");
  const content = `id,a,b\n${rows.map(({ id, a, b }) => `${id},"${a.replaceAll('"', '""')}",${b}\r\n`).join("")}`;
  writeFileSync(path, content);
  const db = await openForTest(TINY_PIECES);
  expect((await read("a.csv.gz", gzipSync(content), {}, db)).rows).toEqual(rows);
  for (const _ of ["read", "cached"]) expect((await db.query(`SELECT * FROM ${filesCall(path)}`)).rows).toEqual(rows);
});

it("reaches into JSON in a cell", async () => {
  const db = await openForTest();
  db.registerFile("a.csv", bytesOf('id,j\n1,"{""a"":1,""b"":[2]}"\n'));
  expect(await tuples(db, "SELECT get_json_int(j, '$.a'), parse_json(j).b[0] FROM 'a.csv'")).toEqual([[1, 2]]);
});

it("reads text as its lines", async () => {
  const { rows } = await read("a.log", '\ufeff a,"b\r\n\n{}', { format: "text" });
  expect(rows).toEqual([{ line: ' a,"b' }, { line: "" }, { line: "{}" }]);
});

describe("bad records that are skipped", () => {
  const lines = (good: (id: number) => string, bad: string[]) =>
    Array.from({ length: 300 }, (_, id) => `${good(id)}\n${id % 100 === 50 ? `${bad[(id - 50) / 100]}\n` : ""}`).join(
      "",
    );

  it.each<[string, string, number]>([
    ["a.csv", `id,b\n${lines((id) => `${id},x`, ["word", "word,2,3", '"a"b,c'])}`, 53],
    ["a.json", lines((id) => `{"id":${id}}`, ['{"id":', "2024-01-01 INFO", '{"id":"cut']), 52],
    [
      "b.json",
      lines((id) => JSON.stringify({ id }, null, 1), ['{\n "a": x,\n "b": [\n  {"id":1}\n ]\n}', "{]", "x"]),
      155,
    ],
  ])("are counted once in %s, also when it is cached", async (name, content, line) => {
    const db = await openForTest(TINY_PIECES);
    db.registerFile(name, bytesOf(content));
    for (const _ of ["read", "cached"]) {
      const { rows, warnings } = await db.query(
        `SELECT count(*) AS n, max(id) AS m FROM ${filesCall(name, { bad_records: "skip" })}`,
      );
      expect(rows).toEqual([{ n: 300, m: 299 }]);
      expect(warnings).toEqual([expect.stringMatching(`^Skipped 3 bad records.*${name}, line ${line}\\)`)]);
    }
  });

  it.each([
    ["a.csv", 'a,b\n1,"x\n2,y\n', "BAD_CSV"],
    ["a.json", '[{"a":1},{"a":x},{"a":3}]', "BAD_JSON"],
  ] as const)("never take the rest of %s with them", async (name, content, code) => {
    await expect(read(name, content, { bad_records: "skip" })).rejects.toMatchObject(failure(code));
  });
});

it("counts the rows of empty cells that it leaves out, and keeps them on request", async () => {
  const text = "a,b\n1,2\n,\n\n,\n3,4\n";
  const { rows, warnings } = await read("t.csv", text);
  expect([rows.length, warnings]).toEqual([2, [expect.stringContaining("Left out 2 rows with no value")]]);
  expect((await read("t.csv", text, { keep_blank_rows: "true" })).rows).toHaveLength(5);
});

it("reads other ways to write a minus, and keeps a long id that has gained a point", async () => {
  const { rows } = await read("t.csv", "a,b,id\n\u22121.5,(1),9007199254740993.0\n(2.50),2,1.0\n3.25-,3,2.0\n");
  expect(rows.map(({ a }) => a)).toEqual([-1.5, -2.5, -3.25]);
  expect(rows[0]).toMatchObject({ b: "(1)", id: "9007199254740993.0" });
});

it.each(["", "\ufeff\r\n"])("reads and loads the empty file %j as no rows", async (text) => {
  const db = await openForTest();
  expect((await read("t.csv", text, {}, db)).rows).toEqual([]);
  expect((await db.load("t", "t.csv")).rowCount).toBe(0);
});
