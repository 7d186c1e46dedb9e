import { createHash } from "node:crypto";
import { xxhash64 } from "hyparquet/src/xxhash.js";
import { expect, it } from "vitest";
import { combinations, openDatabase } from "./sql.js";

const { agrees, over } = await openDatabase();
/** Every length around the ends of the first blocks. */
const texts = Array.from({ length: 140 }, (_, length) => ["é😀?>".repeat(length >> 3) + "~".repeat(length & 7)]);
const hashed = (algorithm: string) => (text: string) => createHash(algorithm).update(text).digest("hex");

it("computes MD5 and SHA-256", async () => {
  await agrees("md5($0)", [...texts, [null]], hashed("md5"));
  await agrees("sha2($0, 256)", texts, hashed("sha256"));
});

it("goes to base 64 and back, and gives NULL for what is not text in it", async () => {
  await agrees("to_base64($0)", [...texts, [null]], (text: string) => Buffer.from(text).toString("base64"));
  await agrees("from_base64(to_base64($0))", texts, (text: string) => text);
  expect(await over("from_base64(a)", [["YQ"], ["Y"], ["Y Q="], ["/w=="]])).toEqual(["a", null, null, null]);
});

it("computes XXH64", async () => {
  const lowWord = (text: string) => Number(BigInt.asUintN(32, xxhash64(Buffer.from(text))));
  await agrees("xx_hash64($0) & 4294967295", [...texts, [null]], lowWord);
});

it("goes to base 16 and back, and gives NULL for what is not text in it", async () => {
  await agrees("unhex(lower(hex($0)))", [...texts, [null]], (text: string) => text);
  expect(await over("unhex(a)", [["4"], ["4G"], ["4:"], ["4@"], ["FF"]])).toEqual(Array(5).fill(null));
});

it("writes a number in any base", async () => {
  const numbers = [0n, 1n, 35n, 2n ** 58n, 3n ** 40n, 2n ** 64n - 1n].map(String);
  await agrees("conv($0, 10, $1)", combinations(numbers, [2, 3, 7, 8, 10, 32, 36]), (digits: string, base: number) =>
    BigInt(digits).toString(base).toUpperCase(),
  );
});
