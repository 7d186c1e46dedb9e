import { DUCKDB_TABLES } from "../engines/duckdb.js";
import { VARIETAL_TABLES } from "../engines/varietal.js";
import { fastest, ratios, worst } from "../harness/figures.js";
import { formatFigure, markdownTable } from "../harness/report.js";
import { Runner } from "../harness/runner.js";
import { ADHOC_QUERIES } from "../workloads/adhoc.js";

export async function adhoc({ options, saved }) {
  const queries = ADHOC_QUERIES.filter(({ id }) => options.cases.test(id));
  const shortForm = VARIETAL_TABLES.at(-1);
  const times = await new Runner({ ...options, queries }, saved).measure("warm", [...DUCKDB_TABLES, shortForm]);
  const [ours, best] = [times(shortForm), fastest(DUCKDB_TABLES.map(times))];
  const speedUps = ratios(best, ours);
  const rows = queries.map(({ id }) => [
    id,
    formatFigure(best.get(id)),
    formatFigure(ours.get(id)),
    formatFigure(speedUps.get(id), "×"),
  ]);
  const what = "Ad hoc queries: warm speed-up over DuckDB's faster flat table";
  return {
    title: "Ad hoc queries on tables",
    blocks: [markdownTable(["Query", "DuckDB, ms", "Varietal, ms", "Speed-up"], rows)],
    targets: [
      { id: "T1", what, series: [speedUps], atLeast: 3 },
      { id: "T1", what: `${what}, in the worst query`, series: [worst(speedUps)], atLeast: 1 },
    ],
  };
}
