// What the frozen warehouse holds. Its files are never written again, so nothing here may change.

const CHANNELS = ["app", "web", "store"];

export const event = (id) => ({
  id,
  at: new Date(Date.UTC(2024, 2, 1) + id * 30_000).toISOString().slice(0, 19),
  amount: `${id % 90}.25`,
  payload: {
    channel: CHANNELS[id % 3],
    sku: `sku-${id % 700}`,
    token: `t${id}`,
    score: id % 100 === 7 ? "unknown" : id % 977,
    note: `${id % 500 === 3 ? "could not exec" : "went through"} order${id}`,
    place: { lon: (id % 60) / 4, lat: Math.floor(id / 60) / 4 },
    items: [{ qty: id % 1000 }],
    ...(id % 1000 === 1 && { [`rare_${id}`]: [null, "é😀"] }),
  },
});

export const events = (first, end) => Array.from({ length: end - first }, (_, index) => event(first + index));

/** A column's type, a value in SQL, and that value in `rows`. */
export const TYPED = {
  flag: ["BOOLEAN", "true", true],
  tiny: ["TINYINT", "-128", -128],
  small: ["SMALLINT", "32767", 32767],
  medium: ["INT", "-7", -7],
  big: ["BIGINT", "9223372036854775807", 9223372036854775807n],
  large: ["LARGEINT", "100000000000000000000001", 100000000000000000000001n],
  single: ["FLOAT", "0.1", 0.1],
  real: ["DOUBLE", "1e300", 1e300],
  price: ["DECIMAL(9,2)", "-1.50", "-1.50"],
  exact: ["DECIMAL(38,10)", "12345678901234567890.0123456789", "12345678901234567890.0123456789"],
  words: ["STRING", "'né'", "né"],
  bytes: ["VARBINARY", "x'00ff'", Uint8Array.of(0, 255)],
  born: ["DATE", "'1969-12-31'", "1969-12-31"],
  clock: ["TIME", "'12:34:56.000789'", "12:34:56.000789"],
  seen: ["DATETIME", "'2024-02-29 01:02:03.000004'", "2024-02-29T01:02:03.000004"],
  fine: ["DATETIME(9)", "'2024-02-29 01:02:03.000000005'", "2024-02-29T01:02:03.000000005"],
  document: ["JSON", `parse_json('{"a":[1,null]}')`, { a: [1, null] }],
  anything: ["VARIANT", `parse_json('[2.5,{"b":"c"}]')`, [2.5, { b: "c" }]],
  list: ["ARRAY<INT>", "[1, NULL]", [1, null]],
  pairs: ["MAP<STRING, INT>", "map('k', 1)", { k: 1 }],
  point: ["STRUCT<x INT, y STRING>", "named_struct('x', 1, 'y', 'z')", { x: 1, y: "z" }],
};

export const typedRow = Object.fromEntries(Object.entries(TYPED).map(([name, [, , value]]) => [name, value]));

export async function* clicks(count) {
  for (let position = 1; position <= count; position++) yield { position, value: { position } };
}
