import { expect, test } from "vitest";
import { combinations, openDatabase } from "./sql.js";

const { agrees, over, value } = await openDatabase();

/** `text` has three fraction digits, and so has the result. */
function roundText(text: string, places: number, isNearest: boolean): string {
  const unit = 10n ** BigInt(Math.max(0, 3 - places));
  const size = ((BigInt(text.replace(/\D/g, "")) + (isNearest ? unit / 2n : 0n)) / unit) * unit;
  return (text[0] === "-" && size ? "-" : "") + String(size).padStart(4, "0").replace(/...$/, ".$&");
}

test.each([17, 18, 37])("DECIMAL(%i,3) is rounded exactly", async (precision) => {
  const sizes = ["0.000", "0.005", "0.499", "0.500", "2.675", "15.000", `${"9".repeat(precision - 3)}.999`];
  const texts = [null, ...sizes, ...sizes.slice(1).map((size) => `-${size}`)];
  const rows = combinations(texts, [null, 0, 2, -1, 1, 3, 5, -14, -15, -16, -34, -36, -99]);
  const decimal = `CAST($0 AS DECIMAL(${precision},3))`;
  await agrees(`CAST(round(${decimal}, $1) AS DECIMAL(38,3))`, rows, (text, places) => roundText(text, places, true));
  await agrees(`CAST(truncate(${decimal}, $1) AS DECIMAL(38,3))`, rows, (text, places) =>
    roundText(text, places, false),
  );
  await agrees(`CAST(round(${decimal}, 2) AS DECIMAL(38,3))`, combinations(texts), (text) => roundText(text, 2, true));
  const outward = (sign: bigint) => (text: string) => {
    const thousandths = BigInt(text.replace(".", ""));
    return String(thousandths / 1000n + ((thousandths % 1000n) * sign > 0n ? sign : 0n));
  };
  await agrees(`CAST(floor(${decimal}) AS VARCHAR)`, combinations(texts), outward(-1n));
  await agrees(`CAST(ceil(${decimal}) AS VARCHAR)`, combinations(texts), outward(1n));
});

test.each<[string, unknown]>([
  ["round(2.5)", "3"],
  ["round(3.14, 4)", "3.1400"],
  ["round(13.14, -1)", "10"],
  ["round(NULL, 1)", null],
  ["round(1.5, NULL)", null],
  ["round(127, -1)", 130],
  ["round(9007199254740993, 2)", 9007199254740993n],
  ["floor(9007199254740993)", 9007199254740993n],
  ["round(-2.5e0)", -3],
  ["round(0.49999999999999994e0)", 0],
  ["round(4503599627370497e0)", 4503599627370497],
  ["round(1.25e0, 1)", 1.3],
  ["round(1250e0, -2)", 1300],
  ["round(1e300, 300)", 1e300],
  ["round(1e300, -999)", 0],
  ["round(0e0, 999)", 0],
  ["truncate(0.29e0, 2)", 0.29],
  ["truncate(-0.299e0, 2)", -0.29],
  ["truncate(0.8999999999999999e0, 1)", 0.8],
  ["floor(-0.1e0)", -1],
  ["sqrt(-1)", null],
  ["pow(-8, 0.5)", null],
  ["pow(0, -1)", null],
  ["log(1, 5)", null],
  ["log(2, 0)", null],
  ["log10(-1)", null],
  ["log(1)", 0],
  ["greatest(DATE '2024-01-01', '2024-01-01 10:00:00')", "2024-01-01T10:00:00"],
  ["least(TRUE, FALSE)", false],
  ["greatest(NULL)", null],
  ["greatest(99999999999999999999, 1)", 99999999999999999999n],
  ["least(-1e0, -2)", -2],
])("%s", async (sql, expected) => expect(await value(sql)).toEqual(expected));

test.each([
  "round(9223372036854775807, -1)",
  "floor(1e19)",
  "exp(1000)",
  "pow(10, 400)",
  "round(1.7e308, -308)",
  `round(CAST('${"9".repeat(38)}' AS DECIMAL(38,0)), -1)`,
])("%s overflows", (sql) => expect(value(sql)).rejects.toMatchObject({ code: "OVERFLOW" }));

test("functions of reals", async () => {
  const numbers = [0.001, 0.5, 1, 2, 1234.5];
  const models = { sqrt: Math.sqrt, ln: Math.log, log2: Math.log2, log10: Math.log10, sign: Math.sign };
  for (const [name, model] of Object.entries(models)) {
    expect(await over(`${name}(a)`, combinations([null, "x", ...numbers]))).toEqual([
      null,
      null,
      ...numbers.map((x) => expect.closeTo(model(x), 12)),
    ]);
  }
  await agrees("pow($0, $1)", combinations([null, 2, -4, 0.5], [null, 0, 2, -3]), Math.pow);
});

test("greatest and least", async () => {
  const numbers = [null, -1.5, 0, 7];
  await agrees("greatest($0, $1, $2)", combinations(numbers, numbers, numbers), Math.max);
  await agrees("least($0, $1)", combinations(...Array(2).fill([null, "", "b", "é"])), (a, b) => [a, b].sort()[0]);
  expect(await over("greatest(a, 5)", [["35"], ["x"], [2]])).toEqual([35, null, 5]);
  expect(
    await over("greatest(a, b)", [
      ["35", 100],
      [true, 1],
    ]),
  ).toEqual(["35", 1]);
});

test("a typed number converts as its text does to a decimal, and as a wide number does to an integer", async () => {
  const sizes = [0, 0.004, 0.005, 0.285, 1.005, 2.675, 99.995, 127.9, 128, 128.9, 129, 32768, 999999999.995];
  const rows = combinations([null, ...sizes, ...sizes.map((size) => -size)]);
  const agree = async (ours: string, plain: string, given = rows) =>
    expect(await over(ours, given), ours).toEqual(await over(plain, given));
  for (const from of ["DOUBLE", "DECIMAL(18,3)"]) {
    const number = `CAST(a AS ${from})`;
    for (const to of ["4,2", "18,0", "11,2", "5,4"].map((digits) => `DECIMAL(${digits})`))
      await agree(`CAST(${number} AS ${to})`, `CAST(concat(a) AS ${to})`);
    for (const to of ["TINYINT", "SMALLINT", "BIGINT"])
      await agree(`CAST(${number} AS ${to})`, `CAST(CAST(a AS DECIMAL(38,3)) AS ${to})`);
  }
  const huge = combinations([2 ** 63, -(2 ** 63), 2 ** 63 - 1024, 1e300, 1e15 + 0.5]);
  expect(await over("CAST(CAST(a AS DOUBLE) AS BIGINT)", huge)).toEqual([
    null,
    -(2n ** 63n),
    2n ** 63n - 1024n,
    null,
    1e15,
  ]);
  await agree("CAST(CAST(a AS DOUBLE) AS DECIMAL(18,0))", "CAST(concat(a) AS DECIMAL(18,0))", huge);
});
