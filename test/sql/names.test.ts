// Names that are settled by looking for a key in the records, which the scripts' computed layouts cannot do.
import { afterAll, expect, it } from "vitest";
import { open, tuples } from "../support/database.js";

const db = await open(undefined, { timeZone: "Asia/Tokyo" });
afterAll(() => db.close());
await db.insert("events", { id: 1, n: 5, kind: "view", ts: "2024-03-02T20:00:00Z" });

it("takes a key before an earlier alias of its name", async () => {
  expect(await tuples(db, "SELECT id AS n, n + 1 FROM events")).toEqual([[1, 6]]);
});

it.each([
  ["SELECT knd, count(*) FROM events GROUP BY kind", "Did you mean kind?"],
  ["SELECT * EXCLUDE (knd) FROM events", "Did you mean kind?"],
  ["SELECT later + 1, id AS later FROM events", "_doc.later"],
])("says that no record has the key: %s", async (sql, hint) => {
  await expect(db.query(sql)).rejects.toMatchObject({ code: "UNKNOWN_COLUMN", hint: expect.stringContaining(hint) });
});

it("takes dow and doy in EXTRACT for parts of the database's wall clock", async () => {
  const sql = "SELECT EXTRACT(dow FROM ts), EXTRACT(doy FROM ts), EXTRACT(epoch FROM ts) FROM events";
  expect(await tuples(db, sql)).toEqual([[0, 63, 1709409600]]);
});
