// Builds plain objects from keys that are data, without generating code.

import { setOwn } from "../formats/variant/decode.js";

export type PlainObject = Record<string, unknown>;

/** Fewer do not repay a template. */
const FEW_OBJECTS = 64;

/** Tells a decoded object from the other decoded values. */
export function isPlainObject(value: unknown): value is PlainObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);
}

/** Makes `length` objects of one shape. The i-th has `columns[k][i]` under `keys[k]`. */
export function zipObjects(keys: readonly string[], columns: readonly unknown[][], length: number): PlainObject[] {
  if (length < FEW_OBJECTS) return Array.from({ length }, (_, index) => objectAt(keys, columns, index));
  // JSON.parse sizes an object to hold all its keys inline, `__proto__` among them, and copies keep that shape.
  const template: PlainObject = JSON.parse(`{${keys.map((key) => `${JSON.stringify(key)}:null`).join()}}`);
  const objects = new Array<PlainObject>(length);
  for (let index = 0; index < length; index++) {
    const object = { ...template };
    for (let key = 0; key < keys.length; key++) object[keys[key]] = columns[key][index];
    objects[index] = object;
  }
  return objects;
}

function objectAt(keys: readonly string[], columns: readonly unknown[][], index: number): PlainObject {
  const object: PlainObject = {};
  for (let key = 0; key < keys.length; key++) setOwn(object, keys[key], columns[key][index]);
  return object;
}
