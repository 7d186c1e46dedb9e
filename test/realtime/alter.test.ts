// A row that another process has prepared for the old schema is on its way to the log while ALTER commits the new one.
import { expect, test } from "vitest";
import { VarietalError } from "../../src/core/errors.js";
import { failure, tuples } from "../support/database.js";
import { intercepted } from "../support/intercepted.js";
import { stopClock } from "../tables/support.js";
import { newStore, openAt, pausable } from "./support.js";

const COLUMNS = "id INT, s STRING, _doc VARIANT";

test.each([
  ["ADD COLUMN n INT AS _doc.k", "SELECT n FROM t WHERE n > 0", [1, 2]],
  ["ADD COLUMN k INT AS _doc.k", "SELECT k FROM t", [1, 2]],
  ["ADD COLUMN n INT AS CAST(s AS INT)", "SELECT n FROM t", [2024, null]],
  ["ADD COLUMN fresh INT", "SELECT fresh FROM t", [null, 7]],
  ["ADD COLUMN n INT FIRST", "SELECT coalesce(n, id) FROM t", [1, 2]],
  ["RENAME COLUMN s TO fresh", "SELECT fresh FROM t", ["2024", "7"]],
  ["DROP COLUMN s", "SELECT k FROM t", [1, 2]],
  ['SET ("time_column" = "s")', "SELECT s FROM t", ["2024", "late"]],
  ['SET ("time_column" = "s", "table_type" = "hybrid")', "SELECT s FROM t", ["2024", "late"]],
  ['SET ("table_type" = "offline")', "SELECT id FROM t", [1, 2]],
])("%s keeps a row that was being logged", async (action, sql, expected) => {
  const store = newStore();
  const [{ db, pauseAt }, other] = [await pausable(store), await openAt(store)];
  await db.query(`CREATE TABLE t (${COLUMNS})`);
  await db.insert("t", { id: 1, s: "2024", k: 1 });
  const [logging, insert] = [pauseAt(/create .*entry-/), db.insert("t", { id: 2, s: "late", k: 2, fresh: 7 })];
  const resume = await logging;
  await other.query(`ALTER TABLE t ${action}`);
  resume();
  expect(await insert).toEqual({ rowCount: 1 });
  for (const files of [[expect.any(String), "(mutable)"], [expect.stringMatching(/parquet$/)]]) {
    for (const reader of [db, other]) expect((await tuples(reader, `${sql} ORDER BY id`)).flat()).toEqual(expected);
    expect((await tuples(other, "SHOW SEGMENTS FROM t")).map(([file]) => file)).toEqual(files);
    await other.query("OPTIMIZE TABLE t");
  }
});

test("an ALTER that stalls lets inserts pass, and then sees their keys", async () => {
  const pass = stopClock({ timersRun: true });
  const store = newStore();
  const [{ db, pauseAt }, other] = [await pausable(store), await openAt(store)];
  await other.insert("t", { id: 1 });
  await other.seal();
  const [searching, alter] = [pauseAt(/\.parquet/), db.query("ALTER TABLE t ADD COLUMN k INT")];
  const resume = await searching;
  pass(2000);
  await other.insert("t", { id: 2, k: 2 });
  resume();
  await expect(alter).rejects.toMatchObject(failure("ALREADY_EXISTS"));
  expect(await tuples(db, "SELECT sum(k) FROM t")).toEqual([[2]]);
});

const ADD = "ALTER TABLE t ADD COLUMN k INT";
const WRITES = {
  load: [/create .*snapshot-/, (db) => db.load("t", new TextEncoder().encode('{"id":2,"k":7}'))],
  "first insert": [/create .*entry-/, (db) => db.insert("t", { id: 2, k: 7 })],
} as const;

test.each(Object.entries(WRITES))("a %s that ADD COLUMN overtakes hides no key", async (_, [request, write]) => {
  const store = newStore();
  const [{ db, pauseAt }, other] = [await pausable(store), await openAt(store)];
  await db.query(`CREATE TABLE t (${COLUMNS})`);
  const [writing, written] = [pauseAt(request), write(db)];
  const resume = await writing;
  await other.query(ADD);
  resume();
  await written;
  expect(await tuples(other, "SELECT k, _doc.k FROM t")).toEqual([[7, null]]);
});

test.each(Object.entries(WRITES))("a %s keeps a stalled ADD COLUMN from its schema", async (_, [, write]) => {
  const pass = stopClock({ timersRun: true });
  const store = newStore();
  const [{ db, pauseAt }, other] = [await pausable(store), await openAt(store)];
  await db.query(`CREATE TABLE t (${COLUMNS})`);
  const [writing, alter] = [pauseAt(/create .*schema-/), db.query(ADD)];
  const resume = await writing;
  pass(2000);
  await write(other);
  resume();
  await expect(alter).rejects.toMatchObject(failure("ALREADY_EXISTS"));
  expect(await tuples(db, "SELECT k FROM t")).toEqual([[7]]);
});

test("a schema whose write was given up cannot appear later and hide a key", async () => {
  const store = newStore();
  let late: (() => Promise<unknown>) | undefined;
  let timeouts = 0;
  const other = await openAt(store);
  await other.query(`CREATE TABLE t (${COLUMNS})`);
  const db = await openAt(
    intercepted(store, async (request, name, path) => {
      if (name !== "create" || !/schema-/.test(path) || ++timeouts > 3) return request();
      late = request;
      throw new VarietalError("IO_ERROR", "Timed out");
    }),
  );
  await expect(db.query(ADD)).rejects.toMatchObject(failure("COMMIT_UNKNOWN"));
  await other.insert("t", { id: 2, k: 7 });
  await late?.();
  expect(await tuples(other, "SELECT k FROM t")).toEqual([[7]]);
});
