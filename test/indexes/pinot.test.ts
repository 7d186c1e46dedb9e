import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { dataPath, describeWithData } from "../support/data.js";
import { type Database, openForTest, tuples } from "../support/database.js";

it("reads all three spellings of indexes", async () => {
  const db = await openForTest();
  const dimensionFieldSpecs = [..."abc"].map((name) => ({ name, dataType: "STRING" }));
  const config = {
    tableName: "t",
    tableType: "OFFLINE",
    tableIndexConfig: {
      invertedIndexColumns: ["a", "b"],
      sortedColumn: ["c"],
      bloomFilterConfigs: { a: { fpp: 0.05 } },
    },
    fieldConfigList: [
      { name: "a", indexTypes: ["TEXT", "RANGE"], properties: { caseSensitive: "true", stopWordInclude: "x, y" } },
      { name: "b", indexes: { inverted: { disabled: true }, json: {}, text: { useANDForMultiTermQueries: true } } },
    ],
  };
  await db.createTable({ schema: { schemaName: "t", dimensionFieldSpecs }, config });
  expect((await db.query("SHOW INDEX FROM t")).rows.map(({ Name, Properties }) => [Name, Properties])).toEqual([
    ["a_inverted", null],
    ["c_sorted", null],
    ["a_bloom", '"fpp" = "0.05"'],
    ["a_range", null],
    ["a_text", '"case_sensitive" = "true", "stop_words_include" = "x,y"'],
    ["b_text", '"match_all" = "true"'],
    ["b_json", null],
  ]);
});

describeWithData("Pinot's examples", () => {
  const read = (path: string) => readFileSync(dataPath("pinot", path), "utf8");

  async function load(stem: string, rows: string, lists = {}) {
    const db = await openForTest();
    const config = JSON.parse(read(`${stem}_offline_table_config.json`));
    Object.assign(config.tableIndexConfig, lists);
    await db.createTable({ schema: read(`${stem}_schema.json`), config });
    await db.load(config.tableName, dataPath("pinot", rows));
    return db;
  }

  /** The rows and the indexes used, for each query of the folder that calls this function. */
  async function run(db: Database, folder: string, name: RegExp) {
    const outcomes = [];
    for (const sql of read(`${folder}/queries.sql`)
      .split("\n")
      .filter((line) => /^select/i.test(line) && name.test(line))) {
      const { rows, stats } = await db.query(sql, [], { dialect: "pinot" });
      outcomes.push({ rows: rows.map(Object.values), used: stats.indexesUsed });
    }
    return outcomes;
  }

  it("finds stores by distance", async () => {
    const db = await load("starbucksStores/starbucksStores", "starbucksStores/data.csv");
    const outcomes = await run(db, "starbucksStores", /st_distance/i);
    expect(outcomes.map(({ rows, used }) => [rows.length, used])).toEqual(Array(2).fill([5, ["location_st_point_h3"]]));
  });

  it("finds an actor's events", async () => {
    const db = await load("githubEvents/batch/githubEvents", "githubEvents/2021-07-21-few-hours.json");
    const [{ rows, used }] = await run(db, "githubEvents", /json_match/i);
    expect([rows.reduce((total, [, count]) => total + count, 0), used]).toEqual([6, ["actor_json"]]);
  });

  it("finds every element of a multi-value column through a Bloom filter", async () => {
    const db = await load("airlineStats/batch/airlineStats", "airlineStats/batch/**/*.avro", {
      bloomFilterColumns: ["DivAirports"],
    });
    const result = await db.query("SELECT count(*) AS n FROM airlineStats WHERE DivAirports = 'MEM'", [], {
      dialect: "pinot",
    });
    expect(result).toMatchObject({ rows: [{ n: 14 }], stats: { indexesUsed: ["DivAirports_bloom"] } });
  });

  it("answers from declared star-trees, and from the default one", async () => {
    const db = await load("airlineStats/batch/airlineStats", "airlineStats/batch/**/*.avro", {
      enableDefaultStarTree: true,
    });
    const cases = {
      star_tree_1:
        "SELECT Origin, count(*), max(ArrDelay) FROM airlineStats WHERE Dest = 'SFO' $ GROUP BY 1 ORDER BY 1",
      star_tree_2:
        "SELECT AirlineID, sumMV(DivLongestGTimes), avgMV(DivLongestGTimes) FROM airlineStats WHERE TRUE $ GROUP BY 1 ORDER BY 1",
      star_tree_default: "SELECT DayOfWeek, count(*) FROM airlineStats WHERE Distance > 500 $ GROUP BY 1 ORDER BY 1",
    };
    for (const [name, sql] of Object.entries(cases)) {
      const ask = (more: string) => db.query(sql.replace("$", more), [], { dialect: "pinot" });
      const [ofTree, ofRows] = [
        await ask(""),
        await ask("AND (DivAirports = 'x') IS NOT DISTINCT FROM (DivAirports = 'x')"),
      ];
      expect([ofTree.stats.indexesUsed, ofRows.stats.rowsScanned > 0, ofTree.rows]).toEqual([
        [name],
        true,
        ofRows.rows,
      ]);
    }
  }, 60_000);

  it("searches reviews with their case", async () => {
    const db = await load("fineFoodReviews/batch/fineFoodReviews", "fineFoodReviews/fine_food_reviews_1k.jsonl");
    const { rows, stats } = await db.query(
      "SELECT count(*) AS n FROM fineFoodReviews WHERE text_match(`Text`, 'Amazon')",
    );
    const [[expected]] = await tuples(
      db,
      "SELECT count(*) FROM fineFoodReviews WHERE text_match(`Text` || '', 'Amazon', 'caseSensitive=true')",
    );
    const [[anyCase]] = await tuples(
      db,
      "SELECT count(*) FROM fineFoodReviews WHERE text_match(`Text` || '', 'Amazon')",
    );
    expect([rows[0].n, stats.indexesUsed]).toEqual([expected, ["Text_text"]]);
    expect(expected).toBeLessThan(anyCase);
  });
});
