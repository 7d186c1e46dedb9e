import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { tableToIPC } from "apache-arrow";
import { expect, test } from "vitest";
import { avroFile, EVENT, events } from "../readers/avro-files.js";
import { bytesOf, type Content, EVERY_TYPE, filesCall } from "../readers/support.js";
import { type Database, openForTest } from "../support/database.js";
import { jsonLines, parquet } from "../support/layouts.js";
import { temporaryDirectory } from "../support/temporary.js";
import { faultsOf, PATIENCE } from "./harness.js";

const csv = events(12).map(({ id, name }) => `${id},"${name} ""x""\n",${id / 7},25/01/2024 10:30`);
const arrowOf = (format: "file" | "stream") => async (db: Database) =>
  tableToIPC((await db.query(`${EVERY_TYPE} LIMIT 6`)).toArrow(), format);
const copyOf = (name: string, sql: string) => async (db: Database) => {
  const path = join(temporaryDirectory(), name);
  db.registerFile("events.jsonl", bytesOf(jsonLines(events(40))));
  await db.query(`COPY (${sql}) TO '${path}'`);
  return readFileSync(path);
};
const variantsOf = (codec: "SNAPPY" | "UNCOMPRESSED", shredding?: object) => () =>
  parquet({ codec, columnData: [{ name: "_doc", type: "VARIANT", data: events(16), columnIndex: true, shredding }] });

const SAMPLES: Record<string, (db: Database) => Content | Promise<Content>> = {
  "t.csv": () => `id,name,x,at\n${csv.join("\r\n")}`,
  "decimal-commas.csv": () => `Title\n\nid;x;on\n${'1;1.234,5;true\n2;(0,25);"false"\n'.repeat(4)}Total;9;\n`,
  "t.jsonl": () => jsonLines(events(12)),
  "t.json": () => JSON.stringify(events(6), null, 1),
  "t.jsonl.gz": () => gzipSync(jsonLines(events(12))),
  "t.jsonl.zst": copyOf("t.jsonl.zst", "SELECT * FROM 'events.jsonl'"),
  "t.avro": () => avroFile(EVENT, events(60), "null", 20),
  "deflate.avro": () => avroFile(EVENT, events(60), "deflate", 20),
  "t.arrow": arrowOf("file"),
  "t.arrows": arrowOf("stream"),
  "types.parquet": copyOf("types.parquet", EVERY_TYPE),
  "shredded.parquet": copyOf("shredded.parquet", "SELECT * FROM 'events.jsonl'"),
  "variant.parquet": variantsOf("UNCOMPRESSED"),
  "snappy.parquet": variantsOf("SNAPPY", { id: "INT32", name: "STRING", tags: ["INT32"] }),
};

test.each(Object.keys(SAMPLES))("a mutated %s is read or refused", PATIENCE, async (name) => {
  const db = await openForTest({ threads: 1, memoryLimit: "16MB", testing: { chunkBytes: 4000 } });
  const original = bytesOf(await SAMPLES[name](db));
  const hasPaths = /json|^(shredded|variant|snappy)/.test(name);
  const faults = await faultsOf(original, 50, async (bytes, prepare, run) => {
    db.registerFile(name, bytes);
    prepare(db.engine.runtime);
    const from = filesCall(name, run % 3 === 1 ? { bad_records: "skip" } : {});
    const paths = `SELECT _doc.name, _doc.tags[0], _doc.page.url, _doc.any FROM ${from} WHERE _doc.id > 5`;
    const { rows, warnings } = await db.query(hasPaths && run % 2 ? paths : `SELECT * FROM ${from}`);
    return [rows, warnings];
  });
  expect(faults).toEqual([]);
});

test("mutated SQL text is run or refused", PATIENCE, async () => {
  const db = await openForTest({ threads: 1, memoryLimit: "16MB", externalAccess: false });
  const faults = await faultsOf(bytesOf(`/* all */ ${EVERY_TYPE} -- types`), 50, async (bytes, prepare) => {
    prepare(db.engine.runtime);
    return (await db.query(new TextDecoder().decode(bytes))).rows;
  });
  expect(faults).toEqual([]);
});
