import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { connect, queryDuckdb } from "../engines/duckdb.js";
import { checkAnswer } from "../harness/answers.js";
import { formatFigure, markdownTable } from "../harness/report.js";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { dataPath, kept } from "../inputs/store.js";
import { quote } from "../workloads/index.js";
import { requests } from "../workloads/requests.js";

const INDEXES = {
  by_trace: "(trace) USING INVERTED",
  by_account: "(account) USING INVERTED",
  by_level: "(level) USING INVERTED",
  by_bytes: "(bytes) USING RANGE",
  by_id: "(id) USING SORTED",
  words: "(message) USING TEXT",
  near: "(client.lon, client.lat) USING H3",
  client: "(client) USING JSON",
  traces: "(trace) USING BLOOM",
  cube: `(day, service, region, status, level) USING STAR_TREE AGGREGATE (sum(bytes), avg(ms), max(ms))`,
};

/** Each query is asked with the values of this many records in turn. */
const SAMPLE_COUNT = 16;
const WARM_UP_ROUNDS = 3;
const TIME_MS = 400;
/** Queries a second are those of a process that has run for a while. */
const STEADY_MS = 1500;

const TOTALS = "SELECT count(*) AS n, sum(CAST(bytes AS BIGINT)) AS total FROM t WHERE";
const COUNT = "SELECT count(*) AS n FROM t WHERE";
const job = ({ message }) => /job\d+/.exec(message)[0];
const within = (metres) => (row) =>
  `${TOTALS} st_distance_sphere(client.lon, client.lat, ${row.lon}, ${row.lat}) < ${metres}`;

/** By the target that they count toward. The last are too wide for an index to help. */
const CASES = {
  dashboard: {
    "Totals by region": () => "SELECT region, count(*) AS n, avg(ms) AS ms FROM t GROUP BY region ORDER BY region",
    "One service by day": ({ service }) =>
      `SELECT day, count(*) AS n, max(ms) AS ms FROM t WHERE service = '${service}' GROUP BY day ORDER BY day`,
    "Top services by errors": ({ region }) =>
      `SELECT service, count(*) AS n FROM t WHERE status >= 400 AND region = '${region}' GROUP BY service ORDER BY n DESC, service LIMIT 10`,
    "A week by status and level": ({ day }) =>
      `SELECT status, level, avg(ms) AS ms FROM t WHERE day BETWEEN ${day} AND ${Number(day) + 6} GROUP BY 1, 2 ORDER BY 1, 2`,
    "One cell": ({ service, region, level }) =>
      `SELECT count(*) AS n, sum(bytes) AS total FROM t WHERE service = '${service}' AND region = '${region}' AND level = '${level}'`,
  },
  point: {
    "One trace": ({ trace }) => `SELECT id, account, level FROM t WHERE trace = '${trace}' ORDER BY id`,
    "One account's count": ({ account }) => `${COUNT} account = '${account}'`,
    "One account's total": ({ account }) => `${TOTALS} account = '${account}'`,
  },
  text: {
    "A rare word": (row) => `${TOTALS} text_match(message, '${job(row)}')`,
    "A phrase": (row) => `${TOTALS} text_match(message, '"${/job\d+ \w*/.exec(row.message)[0]}"')`,
    "A prefix and a word": (row) => `${COUNT} text_match(message, '${job(row)}* AND coffee')`,
    "A fuzzy word": () => `${COUNT} text_match(message, 'wether~1 AND musik~1')`,
  },
  range: {
    "A millionth, counted": ({ bytes }) => `${COUNT} bytes BETWEEN ${bytes} AND ${Number(bytes) + 100}`,
    "A ten-thousandth, totalled": ({ bytes }) => `${TOTALS} bytes BETWEEN ${bytes} AND ${Number(bytes) + 10_000}`,
  },
  H3: { "Within 1 km": within(1000), "Within 20 km": within(20_000) },
  JSON: { "One device": ({ device }) => `${COUNT} json_match(client, 'device = ''${device}''')` },
  wide: {
    "A common value": () => `${TOTALS} level = 'error'`,
    "A wide range": ({ bytes }) => `${TOTALS} bytes BETWEEN ${bytes} AND ${Number(bytes) + 2_000_000}`,
    "A range at the limit": ({ bytes }) => `${TOTALS} bytes BETWEEN ${bytes} AND ${Number(bytes) + 700_000}`,
    "A common word, in one row": ({ id }) => `${COUNT} id = ${id} AND text_match(message, 'you')`,
    "Half the world": within(1e7),
  },
};

/** The median milliseconds for each session, which take turns so that they meet the same conditions. */
async function timeInTurn(sessions, queries, warmUpRounds = WARM_UP_ROUNDS) {
  const samples = sessions.map(() => []);
  for (let round = -warmUpRounds; round < 1 || samples[0].reduce((a, b) => a + b) < TIME_MS; round++) {
    for (const sql of queries) {
      let expected;
      const turns = [...sessions.entries()];
      for (const [at, session] of round % 2 ? turns.reverse() : turns) {
        const start = performance.now();
        const rows = await session.query(sql);
        if (round >= 0) samples[at].push(performance.now() - start);
        expected ??= rows;
        checkAnswer(rows, expected);
      }
    }
  }
  return samples.map((times) => times.sort((a, b) => a - b)[times.length >> 1]);
}

/** Close rivals take turns. Otherwise each runs alone, as it would under a load of such queries. */
async function timeBoth(scan, indexed, queries, areClose) {
  checkAnswer(await indexed.query(queries[0]), await scan.query(queries[0]));
  // Scans that test text or shapes take long, and are sampled less.
  const isSlow = /text_match|st_/.test(queries[0]);
  const few = queries.slice(0, isSlow ? 1 : 3);
  if (areClose) return timeInTurn([scan, indexed], few, isSlow ? 1 : WARM_UP_ROUNDS);
  for (const end = performance.now() + STEADY_MS; performance.now() < end; )
    for (const sql of queries) await indexed.query(sql);
  const [indexMs] = await timeInTurn([indexed], queries);
  return [...(await timeInTurn([scan], few, isSlow ? 0 : 1)), indexMs];
}

/** The table without indexes and with them, and how long each took to build. They are kept between runs. */
async function prepareTables(open, file, rowCount) {
  const using = async (location, work) => {
    const db = await open(location);
    return work(db).finally(() => db.close());
  };
  const plainPath = await kept(dataPath(rowCount, "requests-plain"), (draft) =>
    using(draft, (db) => db.load("t", file)),
  );
  const indexedPath = await kept(dataPath(rowCount, "requests-indexed"), (draft) =>
    cp(plainPath, draft, { recursive: true }),
  );
  const builds = {};
  for (const [name, definition] of Object.entries(INDEXES)) {
    const build = async (db) => {
      await db.query(`DROP INDEX IF EXISTS ${name} ON t`);
      const { stats } = await db.query(`CREATE INDEX ${name} ON t ${definition}`);
      return JSON.stringify({ seconds: stats.elapsedMs / 1000, date: new Date().toISOString().slice(0, 10) });
    };
    const record = await kept(join(indexedPath, `${name}.json`), async (draft) =>
      writeFile(draft, await using(indexedPath, build)),
    );
    builds[name] = JSON.parse(await readFile(record, "utf8"));
  }
  return { plainPath, indexedPath, builds };
}

export async function indexes({ options }) {
  const { rowCount, threads } = options;
  const file = await jsonLinesFile(requests, rowCount);
  const flat = `CREATE TABLE t AS SELECT * EXCLUDE (client), client.* FROM ${quote(file)}; CHECKPOINT`;
  const peerFile = await kept(dataPath(rowCount, "requests.duckdb"), (draft) => queryDuckdb(flat, options, draft));
  const varietal = await import("../../dist/node.js");
  const open = (location) =>
    varietal.open(location, { threads, memoryLimit: Math.max(2 ** 30, Math.min(3e9, rowCount * 150)) });
  const { plainPath, indexedPath, builds } = await prepareTables(open, file, rowCount);
  const [plain, indexed] = [await open(plainPath), await open(indexedPath)];
  const peer = await connect(options, peerFile, { access_mode: "READ_ONLY" });
  try {
    const sizes = (await indexed.query("SHOW INDEX FROM t")).rows.map(
      ({ Name: name, Kind: kind, Target: target, Bytes: bytes }) => [
        `${kind} on ${target}`,
        ...[bytes / 1e6, bytes / rowCount, builds[name].seconds].map((value) => formatFigure({ value })),
        builds[name].date,
      ],
    );

    const records = await peer.query(`FROM t WHERE id % ${Math.ceil(rowCount / SAMPLE_COUNT)} = 7 ORDER BY id`);
    const [ours, scan] = [indexed, plain].map((db) => ({ query: async (sql) => (await db.query(sql)).rows }));
    const lines = [];
    const speedUps = {};
    for (const [group, cases] of Object.entries(CASES)) {
      speedUps[group] = new Map();
      for (const [name, spell] of Object.entries(cases).filter(([name]) => options.cases.test(name))) {
        const queries = records.map(spell);
        const hasPeer = group === "point" || group === "dashboard";
        const [scanMs, indexMs] = await timeBoth(scan, ours, queries, group === "wide");
        const [peerMs] = hasPeer ? await timeInTurn([peer], queries.slice(0, 4), 1) : [];
        if (hasPeer) checkAnswer(await ours.query(queries[0]), await peer.query(queries[0]));
        const { stats } = await indexed.query(queries[0]);
        const speedUp = { value: (peerMs ?? scanMs) / indexMs };
        speedUps[group].set(name, speedUp);
        const times = [peerMs, scanMs, indexMs].map((value) => formatFigure(value && { value }));
        lines.push([name, stats.indexesUsed.join(", "), ...times, formatFigure(speedUp, "×")]);
      }
    }
    const target = (what, series, atLeast) => ({ id: "T6", what, series: [series], atLeast });
    const worst = [...speedUps.wide].sort(([, a], [, b]) => a.value - b.value).slice(0, 1);
    return {
      title: "Indexes",
      blocks: [
        markdownTable(["Index", "MB", "Bytes a row", "Build, s", "Built on"], sizes),
        markdownTable(["Median, ms", "Index used", "DuckDB flat", "No index", "Indexed", "Speed-up"], lines, 2),
      ],
      targets: [
        target("Star-tree dashboard queries: speed-up over DuckDB flat", speedUps.dashboard, 100),
        target("Inverted point look-ups: speed-up over DuckDB flat", speedUps.point, 20),
        ...["text", "range", "H3"].map((kind) =>
          target(`Selective ${kind}: speed-up over our scan`, speedUps[kind], 10),
        ),
        target("The query that indexes slow most: speed-up over our scan", new Map(worst), 0.91),
      ],
    };
  } finally {
    await Promise.all([plain.close(), indexed.close(), peer.close()]);
  }
}
