import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { DUCKDB_JSON_LINES, queryDuckdb } from "../engines/duckdb.js";
import { dataPath, kept } from "../inputs/store.js";

/** Engines return one number as a number, a bigint, a string or an object, and with or without trailing zeros. */
function canonical(value) {
  if (value === null) return null;
  const text = String(value);
  return /^-?\d+\.\d+$/.test(text) ? text.replace(/\.?0+$/, "") : text;
}

export function canonicalRow(row) {
  return row && Object.fromEntries(Object.entries(row).map(([name, value]) => [name, canonical(value)]));
}

/** Throws unless the rows are the same and in the same order. Numbers must agree in every digit. */
export function checkAnswer(rows, expectedRows) {
  for (let at = 0; at < Math.max(rows.length, expectedRows.length); at++) {
    const [row, expected] = [rows[at], expectedRows[at]].map(canonicalRow);
    if (isDeepStrictEqual(row, expected)) continue;
    const [found, wanted] = [row, expected].map((one) => JSON.stringify(one) ?? "nothing");
    throw new Error(`Wrong answer: row ${at + 1} is ${found}, and should be ${wanted}`);
  }
}

/** The rows that `compute` gives for `sql`, which are kept in `directory` under the hash of that. */
export async function keptAnswer(directory, sql, compute) {
  const name = `answer-${createHash("sha256").update(sql).digest("hex").slice(0, 16)}.json`;
  const path = await kept(join(directory, name), async (draft) => writeFile(draft, JSON.stringify(await compute())));
  return JSON.parse(await readFile(path, "utf8"));
}

/** DuckDB's answer from the JSON Lines. Every engine's is compared with it, and so with every other. */
export async function expectedRows(query, options) {
  const sql = (await DUCKDB_JSON_LINES[0].prepare(query.workload, options)).sql(query);
  const compute = async () => (await queryDuckdb(sql, options)).map(canonicalRow);
  return keptAnswer(dataPath(options.rowCount, "answers"), sql, compute);
}
