import { expect, test } from "vitest";
import { failure, openForTest, tuples } from "../support/database.js";

test.each(["before", "during"])("a buffer that is transferred %s its load replaces no row", async (when) => {
  const db = await openForTest({ threads: 1 });
  await db.load("t", new TextEncoder().encode('{"n":1}'));
  const bytes = new TextEncoder().encode('{"n":2}\n'.repeat(1000));
  const transfer = () => bytes.length > 0 && structuredClone(bytes.buffer, { transfer: [bytes.buffer] });
  if (when === "before") transfer();
  const loading = db.load("t", bytes, { mode: "overwrite", encoding: "latin1" });
  transfer();
  await expect(loading).rejects.toMatchObject(failure("FILE_CHANGED"));
  expect(await tuples(db, "SELECT n FROM t")).toEqual([[1]]);
});
