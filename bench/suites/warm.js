import { clickhouseHinted } from "../engines/clickhouse.js";
import { DUCKDB_TABLES } from "../engines/duckdb.js";
import { VARIANT_FORMS, VARIETAL_TABLES } from "../engines/varietal.js";
import { fastest, ratios, worst } from "../harness/figures.js";
import { ratiosTable, timesTable } from "../harness/report.js";

async function besideTunedPeers(runner, ours, { id, title, reads }) {
  const peers = [...DUCKDB_TABLES, clickhouseHinted];
  const contenders = [...peers, ...ours];
  const times = await runner.measure("warm", contenders);
  const best = fastest(peers.map(times));
  const speedUps = ours.map((contender) => [contender.name, ratios(best, times(contender))]);
  return {
    title,
    blocks: [
      `Varietal reads ${reads} with no hints. The peers read tables of their own, tuned by hand.`,
      timesTable(runner.options, contenders, times),
      ratiosTable(runner.options, "Speed-up over the fastest peer", speedUps),
    ],
    targets: speedUps.map(([name, series]) => ({
      id,
      what: `${name}: warm speed-up over the fastest peer`,
      series: [series],
      atLeast: 3,
    })),
  };
}

export function warm(runner) {
  const ours = VARIANT_FORMS.flatMap(({ shredded, plain }) => [shredded, plain]);
  return besideTunedPeers(runner, ours, { id: "T2", title: "Warm queries", reads: "Spark's Variant Parquet" });
}

export async function tables(runner) {
  const about = { id: "T1", title: "Warm queries on tables", reads: "a table loaded from raw JSON" };
  const report = await besideTunedPeers(runner, VARIETAL_TABLES, about);
  const ofWorst = report.targets.map(({ id, what, series: [series] }) => ({
    id,
    what: `${what}, in the worst query`,
    series: [worst(series)],
    atLeast: 1,
  }));
  return { ...report, targets: [...report.targets, ...ofWorst] };
}
