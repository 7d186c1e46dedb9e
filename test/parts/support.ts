import { onTestFinished, vi } from "vitest";
import * as built from "../../dist/node.js";
import type { Split } from "../../src/api/splits.js";
import type * as api from "../../src/node/index.js";
import { type Database, type OpenOptions, open, type Row } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";
import { lines } from "../tables/support.js";

export const { buildSegments, pushSegments, planSplits, scanSplit } = built as typeof api;

/** A database, and a way to open it as another process would. */
export async function shared() {
  const root = temporaryDirectory();
  async function another(options: OpenOptions = {}) {
    const db = await open(root, { threads: 1, ...options });
    onTestFinished(() => db.close());
    return db;
  }
  return { root, another, db: await another() };
}

export function skipAhead(ms: number) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });
  onTestFinished(() => void vi.useRealTimers());
}

export async function build(db: Database, table: string, rows: object[]) {
  return (await buildSegments(db, table, lines(rows))).id;
}

export async function scanAll(db: Database, splits: Split[]) {
  const rows: Row[] = [];
  for (const split of JSON.parse(JSON.stringify(splits))) {
    await scanSplit(db, split, "columns", async (batches) => {
      for await (const batch of batches) rows.push(...batch.rows);
    });
  }
  return rows;
}
