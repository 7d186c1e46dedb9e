import { describe, expect, it } from "vitest";
import { Tape, variantsOf } from "../../src/formats/variant/tape.js";
import { createRuntime } from "../support/runtime.js";
import { typed, valuesOf, variantBytesAt } from "../support/vectors.js";

const runtime = createRuntime();
const arena = runtime.createArena();
const repeated = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

function tapeOf(rows: readonly unknown[]): Tape {
  const tape = new Tape();
  for (const row of rows) tape.add(row);
  return tape;
}

const rowsOn = (tape: Tape) => valuesOf(runtime, variantsOf(arena, tape.finish()));

describe("a tape", () => {
  it.each([
    [0, typed.int8(0)],
    [-0, typed.double(-0)],
    [-1.5, typed.double(-1.5)],
    [2 ** 53 - 1, typed.int64(2n ** 53n - 1n)],
    [-(2 ** 53), typed.double(-(2 ** 53))],
    [1e300, typed.double(1e300)],
    [Number.NEGATIVE_INFINITY, typed.double(Number.NEGATIVE_INFINITY)],
  ])("keeps the kind of %d", (value, { bytes }) => {
    expect([...variantBytesAt(runtime, variantsOf(arena, tapeOf([value]).finish()), 0).value]).toEqual(bytes);
  });

  it("keeps long arrays that start with numbers", () => {
    const rows = [repeated(70_000, (at) => at / 4), [...repeated(20, (at) => at), "x", Number.NaN, [2]]];
    expect(rowsOn(tapeOf(rows))).toEqual(rows);
  });

  it("keeps wide objects and narrow ones, but not what they inherit or leave undefined", () => {
    const wide = (shift: number) => Object.fromEntries(repeated(200, (at) => [`k${(at + shift) % 250}`, { at }]));
    const rows = [wide(0), wide(7), { k9: 1, k8: wide(1) }, { k8: wide(2) }, wide(0)];
    const given = rows.map((row) => Object.assign(Object.create({ inherited: 1 }), row, { absent: undefined }));
    expect(rowsOn(tapeOf(given))).toEqual(rows);
  });

  it("shares no buffer with another, though one is released twice", () => {
    const rowsOf = (letter: string) => repeated(30, (id) => ({ id, [letter]: letter.repeat(50_000) }));
    const released = tapeOf(rowsOf("a"));
    released.release();
    released.release();
    const letters = ["b", "c", "d"];
    expect(letters.map((letter) => tapeOf(rowsOf(letter))).map(rowsOn)).toEqual(letters.map(rowsOf));
  });
});
