import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { failure, openForTest, tuples } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";
import { CHECKS, expectRightAnswers, files, THREADED, text } from "./events.js";

/** What a script gives to `report`. It has a process to itself, so no worker is left over from another database. */
function inNewProcess(script: string, flags: string[] = []) {
  const source = `import { open } from "./dist/node.js";
    const workers = [];
    process.on("worker", (worker) => workers.push(worker));
    const db = await open(undefined, ${JSON.stringify(THREADED)});
    const [sql, file] = ${JSON.stringify([CHECKS[0][0], files.json])};
    const report = (value) => console.log(JSON.stringify(value));
    const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    /** Keeps the calling thread from its next task until the worker has done all the others. */
    const awaitWorker = () => {
      const used = () => db.engine.runtime.kernels.heapUsedBytes();
      for (const before = used(); used() === before; ) sleep(5);
      for (let last; used() !== last; sleep(100)) last = used();
    };
    /** Ends a turn of the calling thread after each task. */
    let nowMs = 0;
    performance.now = () => (nowMs += 20);
    ${script}`;
  return JSON.parse(
    execFileSync(process.execPath, [...flags, "--input-type=module", "-e", source], { timeout: 40_000 }),
  );
}

it("lets a worker that starts in the middle of a query take part", () => {
  const { rows, scanned } = inNewProcess(`
    const scanned = [];
    const onProgress = ({ rowsScanned }) => scanned.push(rowsScanned) === 1 && awaitWorker();
    report({ rows: (await db.query(sql, [file], { onProgress })).rows.map(Object.values), scanned });`);
  expect(rows).toEqual(CHECKS[0][1]);
  expect(scanned[0]).toBeLessThan(5000);
  expect(scanned[1]).toBeGreaterThan(20_000);
});

it("runs a query again in a new memory when a worker dies under it", () => {
  const outcome = inNewProcess(`
    const first = db.engine;
    let death;
    const onProgress = () => {
      if (death || workers.length === 0) return;
      awaitWorker();
      death = workers[0].terminate();
      sleep(400);
    };
    const { rows } = await db.query(sql, [file], { onProgress });
    const isNew = db.engine !== first;
    const after = await db.query(sql, [file]);
    report({ rows: [rows, after.rows].map((each) => each.map(Object.values)), isNew });`);
  expect(outcome).toEqual({ rows: [CHECKS[0][1], CHECKS[0][1]], isNew: true });
});

it("fails a stream whose worker dies, since its rows cannot be taken back", () => {
  const outcome = inNewProcess(`
    const stream = db.stream("SELECT id FROM ?", [file]);
    await stream.next();
    await new Promise((resolve) => setTimeout(resolve, 20));
    await workers[0].terminate();
    const error = await stream.next().catch((error) => error);
    report({ code: error.code, rows: (await db.query(sql, [file])).rows.map(Object.values) });`);
  expect(outcome).toEqual({ code: "INTERNAL", rows: CHECKS[0][1] });
});

it("lets the process end with a database, a stream and a timeout left open", () => {
  const script = `await db.query(sql, [file], { timeoutMs: 600_000 });
    await db.stream("SELECT id FROM ?", [file], { timeoutMs: 600_000 }).next();
    report(workers.length);`;
  expect(inNewProcess(script)).toBe(1);
});

it("works alone where no worker may start", () => {
  const permission = process.allowedNodeEnvironmentFlags.has("--permission")
    ? "--permission"
    : "--experimental-permission";
  const script = "report((await db.query(sql, [file])).rows.map(Object.values));";
  expect(inNewProcess(script, [permission, "--allow-fs-read=*", "--no-warnings"])).toEqual(CHECKS[0][1]);
});

it("answers many queries at once", async () => {
  const db = await openForTest({ ...THREADED, threads: 3 });
  await Promise.all([...Object.values(files), files.json].map((file) => expectRightAnswers(db, [file])));
});

it("passes workers from one database to the next", async () => {
  for (const timeZone of ["+01:00", "+02:00", "+03:00"]) {
    const db = await openForTest({ ...THREADED, timeZone });
    const rows = await tuples(db, "SELECT DISTINCT hour(to_datetime(id % 60)) FROM ?", [files.json]);
    expect(rows).toEqual([[Number(timeZone[2])]]);
    await db.close();
  }
});

it("reports the first bad record, whichever thread meets one", async () => {
  const lines = text.split("\n").map((line, index) => (index >= 30_000 && index % 500 === 0 ? '{"id":}' : line));
  const file = `${temporaryDirectory({ "bad.jsonl": lines.join("\n") })}/bad.jsonl`;
  const db = await openForTest(THREADED);
  for (let run = 0; run < 3; run++) {
    await expect(db.query(CHECKS[0][0], [file])).rejects.toMatchObject(failure("BAD_JSON", { file, line: 30_001 }));
  }
});

it.each([1, 2])("gives every row in order when long rounds of few rows meet many, on %i threads", async (threads) => {
  const db = await openForTest({ threads, memoryLimit: "8MB", testing: { chunkRows: 100, parallelWork: 0 } });
  const text = "x".repeat(1000);
  await db.load("t", new TextEncoder().encode(Array.from({ length: 20_000 }, (_, id) => `{"id":${id}}\n`).join("")), {
    format: "json",
  });
  const ids: unknown[] = [];
  for await (const { rows } of db.stream(
    `SELECT id, concat(id, '${text}') FROM t WHERE id % 1000 = 0 OR id + 0 > 9000`,
  ))
    ids.push(...rows.map(({ id }) => id));
  expect(ids).toEqual([...Array(20_000).keys()].filter((id) => id % 1000 === 0 || id > 9000));
});
