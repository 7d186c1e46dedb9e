// The H3 functions. They call h3-js for each row, on the calling thread; the core bundle does not hold it.
import { invalid, VarietalError } from "../../core/errors.js";
import { BIGINT, type SqlType, VARCHAR } from "../../core/types.js";
import { toBigint } from "../../expr/coerce.js";
import { call, type Expr, path } from "../../expr/expression.js";
import type { Implementation, Invocation } from "../../expr/implementation.js";
import type { FunctionDefinition } from "../definition.js";
import { withKernelCall } from "../kernel-call.js";
import { scalar } from "../scalar.js";
import { ShapeMeasure } from "./abi.js";
import { measure, toCoordinate } from "./shapes.js";

/** The part of h3-js that is used. */
export interface H3Library {
  latLngToCell(latitude: number, longitude: number, resolution: number): string;
  gridDistance(from: string, to: string): number;
  gridDisk(center: string, steps: number): string[];
  isValidCell(cell: string): boolean;
}

const CELLS: SqlType = { kind: "ARRAY", element: BIGINT };
const MAX_RESOLUTION = 15;
const MAX_DISK_STEPS = 100;

let load: (() => H3Library) | undefined;
let library: H3Library | undefined;
let importLibrary: (() => Promise<H3Library>) | undefined;

/** Gives the H3 functions h3-js, or a way to load it when they are first called, where it cannot be found otherwise. */
export function useH3(h3: H3Library | (() => H3Library)): void {
  load = typeof h3 === "function" ? h3 : () => h3;
}

/** For hosts that can load a module only by waiting. */
export function importH3With(importer: () => Promise<H3Library>): void {
  importLibrary = importer;
}

/** Ends a statement that can start again after `importH3`. */
export class H3NotImported extends Error {}

export async function importH3(): Promise<void> {
  try {
    useH3(await (importLibrary as () => Promise<H3Library>)());
  } catch (cause) {
    throw h3Missing(cause);
  }
}

export function h3Missing(cause: unknown): VarietalError {
  const hint = `Add: import * as h3 from "h3-js"; import { useH3 } from "varietal"; useH3(h3);`;
  return new VarietalError("UNSUPPORTED", "The H3 functions need h3-js, which has not been loaded", { hint, cause });
}

function loaded(): H3Library {
  if (!load && importLibrary) throw new H3NotImported();
  try {
    library ??= (load as () => H3Library)();
    return library;
  } catch (cause) {
    throw h3Missing(cause);
  }
}

/** Whether some plain data holds a call that no worker can make. */
export function callsH3(data: unknown): boolean {
  return library !== undefined && JSON.stringify(data).includes('"name":"h3_');
}

function h3Call(name: string, type: SqlType, args: readonly Expr[]): Expr {
  loaded();
  return call(`h3_${name}`, type, args);
}

/** `compute` is given the row's arguments, with cells in hex. It gives undefined for NULL. */
function byRow(compute: (args: readonly (number | bigint)[]) => bigint | string | undefined): Implementation {
  const fill = ({ arena, args, length }: Invocation, address: number): void => {
    const { runtime } = arena;
    const [out, valid] = runtime.u32.subarray((address >>> 2) + 2);
    for (let row = 0; row < length; row++) {
      if (!runtime.u8[valid + row]) continue;
      const result = compute(
        args.map(({ type, data, length: count }) =>
          runtime.view[type.kind === "DOUBLE" ? "getFloat64" : "getBigInt64"](data + (count > 1 ? row * 8 : 0), true),
        ),
      );
      if (result === undefined) runtime.u8[valid + row] = 0;
      else if (typeof result === "bigint") runtime.view.setBigInt64(out + row * 8, result, true);
      else {
        const text = arena.copyInText(result);
        runtime.u32.set([text.address, text.length], (out >>> 2) + row * 2);
      }
    }
  };
  return { run: (call) => withKernelCall(call, (address) => fill(call, address)) };
}

function within(value: number | bigint, most: number, what: string): number {
  if (value < 0 || value > most) throw invalid(`${what} must be from 0 to ${most}`);
  return Number(value);
}

export const H3_FUNCTIONS: readonly FunctionDefinition[] = [
  {
    ...scalar(
      "geo_to_h3(longitude, latitude, resolution)",
      "The H3 cell, as BIGINT, at a resolution from 0 to 15. A point may stand for the first two.",
      ["geo_to_h3(-122.0553238, 37.3615593, 7)", 608693241352552447n],
      (args) => {
        const [x, y] =
          args.length === 3
            ? args.map(toCoordinate)
            : [ShapeMeasure.X, ShapeMeasure.Y].map((of) => measure(args[0], of));
        return h3Call("cell", BIGINT, [x, y, toBigint(args[args.length - 1])]);
      },
    ),
    arity: [2, 3],
  },
  scalar(
    "grid_distance(cell, cell)",
    "The number of steps between two H3 cells. NULL if they differ in resolution or lie too far apart for H3.",
    ["grid_distance(geo_to_h3(0, 0, 5), geo_to_h3(0, 0, 5))", 0],
    (args) => h3Call("distance", BIGINT, args.map(toBigint)),
  ),
  scalar(
    "grid_disk(cell, steps)",
    "The H3 cells within so many steps, up to 100, as `ARRAY<BIGINT>`.",
    ["json_length(grid_disk(geo_to_h3(0, 0, 7), 1))", 7],
    (args, context) =>
      path(context.apply("parse_json", [h3Call("disk", VARCHAR, args.map(toBigint))]), [], true, CELLS),
  ),
];

export const H3_IMPLEMENTATIONS: Readonly<Record<string, Implementation>> = {
  h3_cell: byRow(([x, y, level]) => {
    const resolution = within(level, MAX_RESOLUTION, "The resolution of an H3 cell");
    const isOnGlobe = Number.isFinite(x) && Math.abs(Number(y)) <= 90;
    return isOnGlobe ? BigInt(`0x${loaded().latLngToCell(Number(y), Number(x), resolution)}`) : undefined;
  }),
  h3_distance: byRow((args) => {
    const [from, to] = args.map((cell) => cell.toString(16));
    if (![from, to].every(loaded().isValidCell)) return undefined;
    try {
      return BigInt(loaded().gridDistance(from, to));
    } catch {
      return undefined;
    }
  }),
  h3_disk: byRow(([center, steps]) => {
    const count = within(steps, MAX_DISK_STEPS, "The steps of grid_disk");
    if (!loaded().isValidCell(center.toString(16))) return undefined;
    const cells = loaded().gridDisk(center.toString(16), count);
    return `[${cells.map((cell) => BigInt(`0x${cell}`))}]`;
  }),
};
