import { describe, expect, it } from "vitest";
import { tuples } from "../support/database.js";
import { filesystem, openLake } from "./support.js";
import { bigints, type Columns, recordColumns, writtenTable } from "./written-table.js";

const DELETE = 3;
const leaf = (name: string, type: string, repetition_type = "OPTIONAL") => ({ name, type, repetition_type });
const group = (name: string, num_children: number, repetition_type: string, converted_type?: string) => ({
  name,
  num_children,
  repetition_type,
  converted_type,
});
const text = (name: string, repetition?: string) => ({
  ...leaf(name, "BYTE_ARRAY", repetition),
  converted_type: "UTF8",
});

const SHAPES = {
  collect: {
    type: { type: "ARRAY", element: { type: "ROW", fields: [{ id: 9, name: "x", type: "INT" }] } },
    elements: [
      group("c", 1, "OPTIONAL", "LIST"),
      group("list", 1, "REPEATED"),
      group("element", 1, "OPTIONAL"),
      leaf("x", "INT32"),
    ],
  },
  merge_map: {
    type: { type: "MAP", key: "STRING", value: "INT" },
    elements: [
      group("c", 1, "OPTIONAL", "MAP"),
      group("key_value", 2, "REPEATED"),
      text("key", "REQUIRED"),
      leaf("value", "INT32"),
    ],
  },
};

/** A file for each record, which holds it under two keys. `g` orders a sequence group. */
async function merged(name: keyof typeof SHAPES, records: { c: unknown; kind?: number; g?: number }[], options = {}) {
  const { type, elements } = SHAPES[name];
  const table = writtenTable();
  await table.addSchema(
    { k: "BIGINT NOT NULL", g: "BIGINT", c: type },
    { primaryKeys: ["k"], options: { "merge-engine": "aggregation", "fields.c.aggregate-function": name, ...options } },
  );
  const schema = [
    { name: "root", num_children: 5 },
    ...["_SEQUENCE_NUMBER", "_VALUE_KIND", "k", "g"].map((each) =>
      leaf(each, each === "_VALUE_KIND" ? "INT32" : "INT64"),
    ),
    ...elements,
  ];
  for (const [index, { c, kind = 0, g = 0 }] of records.entries()) {
    const columns = [
      ...recordColumns([index, index], [kind, kind]),
      bigints("k", [1, 2]),
      bigints("g", [g, g]),
      { name: "c", data: [c, c] },
    ];
    const untyped = columns.map(({ name, data }) => ({ name, data })) as Columns;
    await table.commit([await table.file(untyped, { keys: [1, 2] }, { schema } as object)]);
  }
  const [[first], [second]] = await tuples(await openLake(filesystem(table.warehouse)), "SELECT c FROM lake.demo.t");
  expect(second).toEqual(first);
  return first;
}

const GROUPED = { "merge-engine": "partial-update", "fields.g.sequence-group": "c" };

describe("collect", () => {
  const [a, b] = [{ x: 1 }, { x: 2 }];

  it("appends arrays, and skips NULL ones", async () => {
    const records = [null, [a, null], null, [], [b, a]].map((c) => ({ c }));
    expect(await merged("collect", records)).toEqual([a, null, b, a]);
    expect(await merged("collect", [{ c: null }, { c: null }])).toBe(null);
  });

  it("places a late record as Java does", async () => {
    const records = [
      { c: [a], g: 2 },
      { c: [b], g: 1 },
    ];
    expect(await merged("collect", records, GROUPED)).toEqual([a, b]);
    expect(await merged("collect", records, { ...GROUPED, "fields.c.ignore-retract": "true" })).toEqual([b, a]);
  });

  it("refuses distinct, and a retraction that it is not told to ignore", async () => {
    const records = [{ c: [a] }, { c: [a], kind: DELETE }];
    await expect(merged("collect", records)).rejects.toThrow(/retraction under the aggregate function collect/);
    await expect(merged("collect", records, { "fields.c.distinct": "true" })).rejects.toThrow(/fields.c.distinct/);
    expect(await merged("collect", records, { "fields.c.ignore-retract": "true" })).toEqual([a]);
  });
});

describe("merge_map", () => {
  it("keeps each key's last value, less those retracted", async () => {
    const every = (step: number) => Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`k${n * step}`, step]));
    const maps = [every(2), null, {}, every(3), { k0: null }];
    const { k2, k3, ...rest } = Object.assign({}, ...maps);
    const records = [...maps.map((c) => ({ c })), { c: { k2: 0, k3: 0, absent: 0 }, kind: DELETE }];
    expect(await merged("merge_map", records)).toEqual(rest);
  });

  it("lets a late record add keys, but not replace them", async () => {
    const records = [
      { c: { a: 1 }, g: 2 },
      { c: { a: 2, b: 2 }, g: 1 },
    ];
    expect(await merged("merge_map", records, GROUPED)).toEqual({ a: 1, b: 2 });
  });
});
