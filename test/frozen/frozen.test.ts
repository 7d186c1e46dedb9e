// A warehouse of each released format opens whole, and can be written to.
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tuples } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";
import { lines, openAt } from "../tables/support.js";
import { clicks, events, typedRow } from "./contents.js";

const live = events(0, 5020).filter(({ id }) => id < 10 || id > 19);

describe.each(readdirSync(import.meta.dirname).filter((name) => name.startsWith("format-")))("%s", (name) => {
  function openCopy() {
    const home = temporaryDirectory();
    cpSync(join(import.meta.dirname, name), home, { recursive: true });
    return openAt(home);
  }

  test("has its sealed and unsealed rows, before and after they are rewritten", async () => {
    const db = await openCopy();
    const nulls = Object.fromEntries(Object.keys(typedRow).map((column) => [column, null]));
    expect(await tuples(db, "SELECT count(*) FROM events VERSION AS OF 1")).toEqual([[5000]]);
    for (const chore of ["SELECT 1", "OPTIMIZE TABLE events; OPTIMIZE TABLE more.typed"]) {
      await db.query(chore);
      expect((await db.query("SELECT * FROM events ORDER BY id")).rows).toEqual(live);
      expect((await db.query("SELECT * FROM more.typed ORDER BY flag")).rows).toEqual([
        nulls,
        nulls,
        typedRow,
        typedRow,
      ]);
    }
  });

  test.each([
    ["by_sku", "payload.sku = 'sku-12'", ({ payload }) => payload.sku === "sku-12"],
    ["by_score", "payload.score > 974", ({ payload }) => payload.score > 974],
    ["by_id", "id IN (15, 4000)", ({ id }) => id === 4000],
    ["by_token", "payload.token = 't2000'", ({ id }) => id === 2000],
    ["by_note", `text_match(payload.note, '"could not exec"')`, ({ id }) => id % 500 === 3],
    ["by_items", `json_match(payload.items, '"$[*].qty" = 999')`, ({ id }) => id % 1000 === 999],
    ["by_place", "st_distance_sphere(payload.place.lon, payload.place.lat, 5, 5) < 1000", ({ id }) => id === 1220],
  ])("the index %s serves %s", async (index, condition, matches) => {
    const { rows, stats } = await (await openCopy()).query(`SELECT id FROM events WHERE ${condition} ORDER BY id`);
    expect(rows).toEqual(live.filter(matches).map(({ id }) => ({ id })));
    expect(stats.indexesUsed).toContain(index);
  });

  test("the star-tree's totals and sketches merge with those of a scan", async () => {
    const db = await openCopy();
    const { rows, stats } = await db.query(`SELECT sum(amount) AS total, distinctCountHLL(id) AS ids,
      percentileTDigest(id, 50) AS middle FROM events WHERE payload.channel = 'web'`);
    const web = live.filter(({ payload }) => payload.channel === "web");
    expect(stats.indexesUsed).toContain("cube");
    expect(Number(rows[0].total)).toBe(web.reduce((sum, { amount }) => sum + Number(amount), 0));
    expect(rows[0].ids).toBe((await tuples(db, "SELECT distinctCountHLL(id) FROM events WHERE id % 3 = 1"))[0][0]);
    expect(Number(rows[0].middle) / web[web.length >> 1].id).toBeCloseTo(1, 1);
  });

  test("remembers idempotency keys and stream positions", async () => {
    const db = await openCopy();
    for (const idempotencyKey of ["sealed", "unsealed"])
      expect(await db.insert("events", events(0, 1), { idempotencyKey })).toEqual({ rowCount: 0 });
    await (await db.consume("clicks", clicks(4))).done;
    expect((await tuples(db, "SELECT twice FROM clicks ORDER BY 1")).flat()).toEqual([2, 4, 6, 8]);
  });

  test("an upsert table keeps its versions and its deleted keys", async () => {
    const db = await openCopy();
    const visits = async () => Object.fromEntries(await tuples(db, "SELECT id, visits FROM users"));
    expect(await visits()).toEqual({ 1: 3, 4: 1, 5: 1 });
    const visit = (id: number, day: number) => ({ org: "a", id, seen: `2024-03-0${day}`, visits: 1 });
    await db.insert("users", [visit(1, 3), visit(2, 2), visit(3, 3), visit(4, 5)]);
    await db.seal();
    expect(await visits()).toEqual({ 1: 3, 4: 2, 5: 1 });
  });

  test("a hybrid table keeps its halves and its coverage", async () => {
    const db = await openCopy();
    const amounts = async (from: string) => (await tuples(db, `SELECT amount FROM ${from} ORDER BY 1`)).flat();
    expect(await amounts("sales")).toEqual([3, 4, 6]);
    expect(await amounts("sales_REALTIME")).toEqual([2, 3, 5, 6]);
  });

  test("keeps Pinot's ingestion rules, views and catalogs", async () => {
    const db = await openCopy();
    await db.load("scores", lines([{ base: 10, bonus: 20 }]));
    expect(Object.fromEntries(await tuples(db, "SELECT player, points FROM scores"))).toEqual({ p1: 3, nobody: 30 });
    expect((await tuples(db, "SELECT * FROM channels ORDER BY 1")).flat()).toEqual(["app", "store", "web"]);
    expect((await tuples(db, "SHOW CATALOGS")).flat()).toContain("lake");
  });
});
