import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { tuples } from "../support/database.js";
import { filesystem, openLake } from "./support.js";
import { bigints, type Columns, recordColumns, texts, writtenTable } from "./written-table.js";

const [INSERT, UPDATE_BEFORE, DELETE] = [0, 1, 3];

interface Values {
  a: number | null;
  b: number | null;
  g: number | null;
  s: string | null;
  v: { x: number } | null;
}
type Entry = Values & { k: number; kind: number };
/** The row of a key with several records, oldest first. */
type Model = (records: Entry[]) => Values | undefined;

const EMPTY: Values = { a: null, b: null, g: null, s: null, v: null };
const isAddition = ({ kind }: Entry) => kind % 2 === 0;
const alive = (record?: Entry) => (record && isAddition(record) ? record : undefined);
const plus = (a: number | null, b: number | null, sign = 1) => (b === null ? a : (a ?? 0) + sign * b);
const joined = (a: string | null, b: string | null) => (!b?.trim() ? a : a?.trim() ? `${a};${b}` : b);
const byGroup = (sign: number) => (x: Entry, y: Entry) =>
  x.g === y.g ? 0 : x.g === null ? -1 : y.g === null ? 1 : sign * (x.g - y.g);

const withGroup =
  (removes: boolean): Model =>
  (records) => {
    let row: Values = isAddition(records[0]) ? { ...EMPTY } : { ...records[0] };
    let isRemoved = false;
    for (const record of records) {
      const adds = isAddition(record);
      const wins = record.g !== null && (row.g === null || record.g >= row.g);
      isRemoved = removes && wins && record.kind === DELETE;
      if (adds) Object.assign(row, { s: record.s ?? row.s, b: record.b ?? row.b });
      if (record.g !== null) row.a = plus(row.a, record.a, adds ? 1 : -1);
      if (wins) Object.assign(row, { g: record.g, v: adds ? record.v : null });
      if (isRemoved) row = { ...record };
    }
    return isRemoved || !records.some(isAddition) ? undefined : row;
  };

const aggregated =
  (removes: boolean): Model =>
  (records) => {
    let row = EMPTY;
    for (const record of records) {
      const { a, b, g, s, v } = record;
      if (removes && record.kind === DELETE) row = record;
      else if (!isAddition(record)) row = { ...row, a: plus(row.a, a, -1), g: null, v: v ? null : row.v };
      else {
        const least = b === null ? row.b : Math.min(b, row.b ?? b);
        row = { a: plus(row.a, a), b: least, g, s: joined(row.s, s), v: v ?? row.v };
      }
    }
    return removes && records.at(-1)?.kind === DELETE ? undefined : row;
  };

const GROUPED = {
  "merge-engine": "partial-update",
  "fields.g.sequence-group": "a,v",
  "fields.a.aggregate-function": "sum",
};
const AGGREGATED = {
  "merge-engine": "aggregation",
  "fields.a.aggregate-function": "sum",
  "fields.b.aggregate-function": "min",
  "fields.b.ignore-retract": "true",
  "fields.g.aggregate-function": "last_value",
  "fields.s.aggregate-function": "listagg",
  "fields.s.list-agg-delimiter": ";",
  "fields.s.ignore-retract": "true",
};
const ENGINES: [string, object, Model][] = [
  ["deduplicate", {}, (records) => alive(records.at(-1))],
  ["ignore-delete", { "ignore-delete": "true" }, (records) => records.findLast(isAddition)],
  ["a sequence field", { "sequence.field": "g" }, (records) => alive(records.sort(byGroup(1)).at(-1))],
  [
    "a descending sequence field",
    { "sequence.field": "g", "sequence.field.sort-order": "descending" },
    (records) => alive(records.sort(byGroup(-1)).at(-1)),
  ],
  [
    "partial-update that removes rows",
    { "merge-engine": "partial-update", "partial-update.remove-record-on-delete": "true" },
    (records) => {
      const start = records.findLastIndex(
        ({ kind }, index) => kind === DELETE || (index === 0 && kind === UPDATE_BEFORE),
      );
      const taken = records.filter((record, index) => index === start || (index > start && isAddition(record)));
      const cells = taken.flatMap((record) => Object.entries(record).filter(([, value]) => value !== null));
      const isRemoved = records.at(-1)?.kind === DELETE || !records.some(isAddition);
      return isRemoved ? undefined : { ...EMPTY, ...Object.fromEntries(cells) };
    },
  ],
  ["a sequence group", GROUPED, withGroup(false)],
  ["a group that removes rows", { ...GROUPED, "partial-update.remove-record-on-sequence-group": "g" }, withGroup(true)],
  ["aggregation", AGGREGATED, aggregated(false)],
  ["aggregation that removes rows", { ...AGGREGATED, "aggregation.remove-record-on-delete": "true" }, aggregated(true)],
];

const small = fc.option(fc.integer({ min: -3, max: 3 }), { freq: 3 });
const anyEntry = fc.record({
  kind: fc.constantFrom(INSERT, INSERT, INSERT, 2, UPDATE_BEFORE, DELETE),
  ...{ a: small, b: small, g: small, s: fc.constantFrom("x", "longer than sixteen bytes", " \u3000", null) },
  v: fc.option(fc.record({ x: fc.nat(5) }), { freq: 3 }),
});

/** Two levels cut into files, under three files of level 0. Returns the records by key, oldest first. */
async function writeRecords(table: ReturnType<typeof writtenTable>) {
  const byKey = new Map<number, Entry[]>();
  const files = [];
  let sequence = 0;
  for (const [run, level] of [5, 3, 0, 0, 0].entries()) {
    const drawn = fc.sample(fc.noBias(fc.option(anyEntry, { freq: 2 })), { seed: run, numRuns: 600 });
    const records = drawn.flatMap((entry, k) => (entry ? { ...entry, k: k - 100 } : []));
    for (const record of records) byKey.set(record.k, [...(byKey.get(record.k) ?? []), record]);
    const step = level > 0 ? 23 * level : records.length;
    for (let start = 0; start < records.length; start += step) {
      const part = records.slice(start, start + step);
      const pluck = <Key extends keyof Entry>(key: Key) => part.map((record) => record[key]);
      const shredding = run % 2 ? { x: "INT32" } : undefined;
      const columns = [
        ...recordColumns(
          part.map(() => sequence++),
          pluck("kind"),
        ),
        ...(["k", "a", "b", "g"] as const).map((name) => bigints(name, pluck(name))),
        texts("s", pluck("s")),
        { name: "v", type: "VARIANT", data: pluck("v").map((value) => value ?? undefined), shredding },
      ] as Columns;
      const file = { _LEVEL: level, _DELETE_ROW_COUNT: part.filter((record) => !isAddition(record)).length };
      files.push(
        await table.file(columns, { keys: [part[0].k, part[part.length - 1].k], file }, { rowGroupSize: 150 }),
      );
    }
  }
  await table.commit(files.reverse());
  return byKey;
}

async function keyedTable(columns: object, options: object) {
  const table = writtenTable();
  await table.addSchema({ k: "BIGINT NOT NULL", ...columns }, { primaryKeys: ["k"], options });
  return table;
}

/** The one key 1, with a file for each record. */
async function oneKey(
  type: string,
  options: object,
  records: [column: Columns[number], kind?: number][],
  write: { schema?: object } = {},
) {
  const table = await keyedTable({ c: type }, options);
  for (const [index, [column, kind = INSERT]] of records.entries()) {
    const columns = [...recordColumns([index], [kind]), bigints("k", [1]), column];
    const written = write.schema ? columns.map(({ name, data }) => ({ name, data })) : columns;
    await table.commit([await table.file(written, { keys: [1, 1] }, write)]);
  }
  return tuples(await openLake(filesystem(table.warehouse)), "SELECT c FROM lake.demo.t");
}

const aggregating = (name: string) => ({ "merge-engine": "aggregation", "fields.c.aggregate-function": name });

describe("merging by primary key", () => {
  it.each(ENGINES)("agrees with a model of %s, in batches of any size", async (_, options, model) => {
    const table = await keyedTable({ a: "BIGINT", b: "BIGINT", g: "BIGINT", s: "STRING", v: "VARIANT" }, options);
    const rows = [...(await writeRecords(table))]
      .sort(([x], [y]) => x - y)
      .flatMap(([k, records]) => {
        const row = records.length === 1 ? alive(records[0]) : model(records);
        return row ? [[k, row.a, row.b, row.g, row.s, row.v?.x ?? null, row.v && { ...row.v }]] : [];
      });
    expect(rows.length).toBeGreaterThan(200);
    for (const testing of [{}, { chunkRows: 7, parallelWork: 0 }]) {
      const db = await openLake(filesystem(table.warehouse), { threads: 2, testing });
      const select = (where: string) =>
        tuples(db, `SELECT k, a, b, g, s, v.x, v FROM lake.demo.t WHERE ${where} ORDER BY k`);
      expect(await select("k BETWEEN 200 AND 220")).toEqual(rows.filter(([k]) => Math.abs((k as number) - 210) <= 10));
      expect(await select("true")).toEqual(rows);
      expect(await select("v.x = 2 AND k > 0")).toEqual(rows.filter((row) => row[5] === 2 && (row[0] as number) > 0));
      expect(await tuples(db, "SELECT count(*) FROM lake.demo.t")).toEqual([[rows.length]]);
      expect(await tuples(db, "SELECT k FROM lake.demo.t LIMIT 3")).toHaveLength(3);
    }
  });

  it.each([
    ["product", [2, null, -3, 4], -24],
    ["max", [2, null, 7, 4], 7],
    ["first_value", [null, 2, 3], null],
    ["first_non_null_value", [null, 2, 3], 2],
    ["last_value", [1, 2, null], null],
  ])("computes %s", async (name, values, expected) => {
    const records = values.map((value): [Columns[number]] => [bigints("c", [value])]);
    expect(await oneKey("BIGINT", aggregating(name), records)).toEqual([[expected]]);
  });

  it("computes with booleans, floats and decimals", async () => {
    const of = (type: string, ...values: unknown[]) =>
      values.map((value) => [{ name: "c", type, data: [value] }]) as [Columns[number]][];
    expect(await oneKey("BOOLEAN", aggregating("bool_and"), of("BOOLEAN", true, false, true))).toEqual([[false]]);
    expect(await oneKey("BOOLEAN", aggregating("bool_or"), of("BOOLEAN", false, true, null))).toEqual([[true]]);
    expect(await oneKey("FLOAT", aggregating("sum"), of("FLOAT", 2 ** 24, 1, 1))).toEqual([[2 ** 24]]);
    const schema = [
      { name: "root", num_children: 4 },
      ...[
        ["_SEQUENCE_NUMBER", "INT64"],
        ["_VALUE_KIND", "INT32"],
        ["k", "INT64"],
      ].map(([name, type]) => ({ name, type, repetition_type: "REQUIRED" })),
      { name: "c", type: "INT64", converted_type: "DECIMAL", precision: 10, scale: 2, repetition_type: "OPTIONAL" },
    ];
    const decimals = of("INT64", 125n, -250n);
    expect(await oneKey("DECIMAL(10, 2)", aggregating("product"), decimals, { schema })).toEqual([["-3.13"]]);
    expect(await oneKey("DECIMAL(30, 2)", aggregating("sum"), decimals, { schema })).toEqual([["-1.25"]]);
  });

  it("refuses an unknown function only where its column is read from files that need merging", async () => {
    const table = await keyedTable({ c: "BIGINT" }, aggregating("hll_sketch"));
    const db = await openLake(filesystem(table.warehouse));
    const add = async (n: number) =>
      table.commit([await table.file([...recordColumns([n]), bigints("k", [1]), bigints("c", [n])], { keys: [1, 1] })]);
    await add(1);
    expect(await tuples(db, "SELECT c FROM lake.demo.t")).toEqual([[1]]);
    await add(2);
    expect(await tuples(db, "SELECT k FROM lake.demo.t")).toEqual([[1]]);
    await expect(db.query("SELECT c FROM lake.demo.t")).rejects.toThrow(/hll_sketch of column c.*is not supported/);
  });

  it.each([
    [aggregating("sum"), 2n ** 63n - 1n, INSERT, "OVERFLOW", /column c/],
    [aggregating("max"), 1n, DELETE, "UNSUPPORTED", /column c.*ignore-retract/],
    [aggregating("collect"), 1n, INSERT, "UNSUPPORTED", /collect/],
    [{ "merge-engine": "partial-update" }, 1n, DELETE, "UNSUPPORTED", /delete record/],
    [{}, 1n, 9, "BAD_PARQUET", /_VALUE_KIND/],
  ])("refuses what Java refuses, under %o", async (options, value, kind, code, message) => {
    const merging = oneKey("BIGINT", options, [[bigints("c", [1])], [bigints("c", [value]), kind]]);
    await expect(merging).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  });

  it("keeps the first row of overlapping files above level 0", async () => {
    const table = await keyedTable({ c: "STRING" }, { "merge-engine": "first-row", "ignore-delete": "true" });
    const file = (level: number, sequence: number[], kinds: number[], text: string) =>
      table.file([...recordColumns(sequence, kinds), bigints("k", [1, 2]), texts("c", [text, text])], {
        keys: [1, 2],
        file: { _LEVEL: level, _DELETE_ROW_COUNT: 1 },
      });
    await table.commit([
      await file(5, [0, 1], [INSERT, DELETE], "old"),
      await file(4, [2, 3], [INSERT, INSERT], "new"),
    ]);
    const db = await openLake(filesystem(table.warehouse));
    expect(await tuples(db, "SELECT * FROM lake.demo.t ORDER BY k")).toEqual([
      [1, "old"],
      [2, "new"],
    ]);
  });

  it("orders instants by when they were, even while clocks go back", async () => {
    const table = await keyedTable(
      { at: "TIMESTAMP(3) WITH LOCAL TIME ZONE", c: "STRING" },
      { "sequence.field": "at" },
    );
    for (const [index, time] of ["01:10", "00:50"].entries()) {
      const at = { name: "at", type: "TIMESTAMP" as const, data: [new Date(`2025-10-26T${time}:00Z`)] };
      await table.commit([
        await table.file([...recordColumns([index]), bigints("k", [1]), at, texts("c", [time])], { keys: [1, 1] }),
      ]);
    }
    const db = await openLake(filesystem(table.warehouse), { timeZone: "Europe/Paris" });
    expect(await tuples(db, "SELECT c, hour(at) FROM lake.demo.t")).toEqual([["01:10", 2]]);
  });

  it("refuses a file whose keys are out of order", async () => {
    const table = await keyedTable({}, {});
    const file = (keys: number[]) => table.file([...recordColumns(keys), bigints("k", keys)], { keys: [1, 3] });
    await table.commit([await file([1, 3, 2]), await file([1, 3])]);
    const db = await openLake(filesystem(table.warehouse));
    await expect(db.query("SELECT * FROM lake.demo.t")).rejects.toMatchObject({ code: "BAD_TABLE" });
  });

  it.each(["deduplicate", "partial-update"])(
    "streams a %s table that is larger than memory",
    async (engine) => {
      const table = await keyedTable({ s: "STRING" }, { "merge-engine": engine });
      const count = 40_000;
      const newest = new Map<number, number>();
      for (const run of [0, 1, 2]) {
        const keys = Array.from({ length: count }, (_, index) => index * (run + 1));
        for (const k of keys) newest.set(k, run);
        const columns = [
          ...recordColumns(keys.map(() => run)),
          bigints("k", keys),
          texts(
            "s",
            keys.map((k) => `${run}`.padEnd(100, `${k}`)),
          ),
        ];
        await table.commit([
          await table.file(columns, { keys: [0, keys[count - 1]] }, { rowGroupSize: 20_000, pageSize: 50_000 }),
        ]);
      }
      const db = await openLake(filesystem(table.warehouse), { memoryLimit: "8MB" });
      // Queries that end early must give back what the merge holds.
      for (let round = 0; round < 20; round++) {
        await db.query("SELECT s FROM lake.demo.t LIMIT 1");
        await db
          .query("SELECT max(s) FROM lake.demo.t", [], { timeoutMs: 1 })
          .catch((error) => expect(error.code).toBe("CANCELLED"));
      }
      const sql = "SELECT count(*), sum(CASE WHEN s LIKE '0%' THEN 1 ELSE 0 END) FROM lake.demo.t";
      expect(await tuples(db, sql)).toEqual([[newest.size, [...newest.values()].filter((run) => run === 0).length]]);
    },
    20_000,
  );
});
