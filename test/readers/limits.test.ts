import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { type Database, openForTest } from "../support/database.js";
import { parquet } from "../support/layouts.js";
import { temporaryDirectory } from "../support/temporary.js";
import { avroFile } from "./avro-files.js";
import { bytesOf, read } from "./support.js";

const MEGABYTE = gzipSync("x".repeat(1 << 20));

test.each([
  ["t.jsonl.gz", '{"a":1}\n{"a":"', {}, 2],
  ["t.csv.gz", 'a,b\n1,2\n3,4\n5,"', {}, 4],
  ["t.log.gz", "a\nb\n", { format: "text" }, 3],
])("refuses a record of a gigabyte in %s, by its line", async (name, start, properties, line) => {
  const db = await openForTest({ threads: 1, memoryLimit: "32MB" });
  const file = Buffer.concat([gzipSync(start), ...Array(1000).fill(MEGABYTE)]);
  await expect(read(name, file, properties, db)).rejects.toMatchObject({ code: "MEMORY_LIMIT", file: name, line });
  expect((await read("good.csv", "a\n1\n", {}, db)).rows).toEqual([{ a: 1 }]);
});

const HUGE = "x".repeat(24 << 20);

test.each<[string, (db: Database) => Promise<Uint8Array> | Uint8Array]>([
  ["t.arrows", async (db) => (await db.query("SELECT ? AS a", [HUGE])).toIpc()],
  ["t.avro", () => avroFile("string", [HUGE], "deflate")],
  ["t.parquet", () => parquet({ columnData: [{ name: "a", type: "STRING", data: [HUGE] }], statistics: false })],
])("refuses a part of %s that is larger than the memory", async (name, make) => {
  const content = await make(await openForTest({ threads: 1 }));
  const db = await openForTest({ threads: 1, memoryLimit: "16MB" });
  await expect(read(name, content, {}, db)).rejects.toMatchObject({ code: "MEMORY_LIMIT", file: name });
  expect((await read("good.csv", "a\n1\n", {}, db)).rows).toEqual([{ a: 1 }]);
});

test("keeps a value of 512 levels through a load, an insert and every output", async () => {
  const db = await openForTest({ threads: 1 });
  const text = `${'{"a":['.repeat(256)}1${"]}".repeat(256)}`;
  await db.load("t", bytesOf(text));
  await db.insert("t", JSON.parse(text));
  const root = temporaryDirectory({ "t.arrows": (await db.query("SELECT * FROM t")).toIpc() });
  await db.query(`COPY (SELECT * FROM t) TO '${root}/t.parquet'; COPY (SELECT * FROM t) TO '${root}/t.jsonl'`);
  for (const name of ["t.arrows", "t.parquet", "t.jsonl"]) {
    const { rows } = await db.query("SELECT * FROM ?", [`${root}/${name}`]);
    expect(JSON.stringify(rows)).toBe(`[${text},${text}]`);
  }
});

test("refuses a header of countless cells", async () => {
  await expect(read("t.csv", `${",".repeat(200_000)}a\n`)).rejects.toThrow("more than 100000 cells");
});

test.each([
  ["t.parquet.gz", gzipSync("PAR1 and so on PAR1"), /Parquet cannot be read within gzip/],
  ["t.csv", "PK\x03\x04\x14\0", /workbook/],
  ["t.txt", "id,name\n1,x\n", /"format"/],
  ["t.json", Buffer.from('{"a":"é"}', "latin1"), /"encoding"/],
])("says what is to be done with %s", async (name, content, message) => {
  await expect(read(name, content)).rejects.toThrow(message);
});
