// Documents unlike those of the two workloads. `share` is a shape's rows for each row of a workload.
import { Random } from "../workloads/random.js";

const HEX = "0123456789abcdef";
const REGIONS = ["eu-west", "eu-north", "us-east", "us-west", "ap-south", "sa-east"];
const typed =
  (type) =>
  (...steps) => ({ steps, type });
const [text, integer, double] = ["STRING", "BIGINT", "DOUBLE"].map(typed);

/** Makes the `records` of a shape from a function of a seeded generator and a row's number. */
const rowsOf = (make) =>
  function* (rowCount) {
    const random = new Random(12);
    for (let row = 0; row < rowCount; row++) yield make(random, row);
  };

const FEATURES = Array.from({ length: 2000 }, (_, at) => `feature_${at}`);

function feature(random, at) {
  if (at % 4 === 0) return random.between(0, 1000);
  if (at % 4 === 1) return random.between(0, 99_999) / 100;
  return at % 4 === 2 ? random.pick(REGIONS) : random.chance(0.3);
}

function withFeatures(random, row, numbers) {
  const record = { id: row, region: random.pick(REGIONS) };
  for (const at of numbers) record[FEATURES[at]] = feature(random, at);
  return record;
}

const FEATURE_QUERIES = {
  paths: {
    area: text("region"),
    early: integer("feature_8"),
    late: integer("feature_1996"),
    middle: text("feature_1002"),
    price: double("feature_777"),
  },
  queries: (id) => ({
    [`${id}1`]: "SELECT {area} AS a, max({early}) AS e, sum({late}) AS l FROM {source} GROUP BY 1 ORDER BY 1",
    [`${id}2`]: "SELECT {middle} AS m, count(*) AS n FROM {source} WHERE {price} > 500 GROUP BY 1 ORDER BY 1",
  }),
};

const dense = {
  name: "dense",
  dynamicPaths: 64,
  share: 0.003,
  records: rowsOf((random, row) => withFeatures(random, row, FEATURES.keys())),
  paths: FEATURE_QUERIES.paths,
  queries: FEATURE_QUERIES.queries("D"),
};

const sparse = {
  name: "sparse",
  dynamicPaths: 64,
  share: 0.2,
  records: rowsOf((random, row) =>
    withFeatures(
      random,
      row,
      random.several(10, 40, () => random.between(0, 1999)),
    ),
  ),
  paths: FEATURE_QUERIES.paths,
  queries: FEATURE_QUERIES.queries("P"),
};

const keyed = {
  name: "keyed",
  dynamicPaths: 64,
  share: 0.2,
  records: rowsOf((random, row) => {
    const entry = () => [random.token(HEX, 16), { quantity: random.between(1, 9), seen: random.chance(0.5) }];
    const cart = Object.fromEntries(random.several(1, 12, entry));
    if (row % 1000 === 0) cart.gift = { quantity: row };
    return { id: row, region: random.pick(REGIONS), cart, total: random.between(1, 5000) };
  }),
  paths: { area: text("region"), spent: integer("total"), gifts: integer("cart", "gift", "quantity") },
  queries: {
    K1: "SELECT {area} AS a, sum({spent}) AS s FROM {source} GROUP BY 1 ORDER BY 1",
    K2: "SELECT count({gifts}) AS n, max({gifts}) AS most FROM {source}",
  },
};

const vocabulary = new Random(13);
const WORDS = [
  ...vocabulary.several(5000, 5000, () => vocabulary.token("etaoinshrdlucmfwyp", vocabulary.between(2, 10))),
  ...Array(20).fill(['"quoted"', "naïve", "東京", "line\n", "C:\\tmp"]).flat(),
];

const prose = {
  name: "prose",
  share: 0.01,
  records: rowsOf((random, row) => {
    // From 1 kB to 1 MB, and about 10 kB in the mean.
    const words = Math.floor(150 * 1000 ** (random.fraction() ** 20));
    const body = random.several(words, words, () => random.pick(WORDS)).join(" ");
    return { id: row, region: random.pick(REGIONS), body: row % 97 === 0 ? `${body} deadlock` : body };
  }),
  paths: { serial: integer("id"), area: text("region"), content: { ...text("body"), long: true } },
  queries: {
    L1: "SELECT {area} AS a, count(*) AS n FROM {source} WHERE {content} LIKE '%deadlock%' GROUP BY 1 ORDER BY 1",
    L2: "SELECT {area} AS a, max(char_length({content})) AS longest FROM {source} GROUP BY 1 ORDER BY 1",
    L3: "SELECT min({serial}) AS s, count(*) AS n FROM {source} GROUP BY {content} ORDER BY n DESC, s LIMIT 5",
    L4: "SELECT {serial} AS s FROM {source} ORDER BY {content}, s LIMIT 5",
  },
};

const metrics = {
  name: "metrics",
  share: 0.5,
  records: rowsOf((random, row) => ({
    ts: 1_700_000_000_000 + row * 10 + random.between(0, 9),
    host: `web-${random.between(1, 400)}`,
    cpu: { user: random.fraction(), system: random.fraction() / 4, idle: random.between(0, 1000) / 10 },
    load: random.several(3, 3, () => random.between(0, 800) / 100),
    // A gauge that is whole half of the time, and a status that turns from a number into text.
    queue: random.between(0, 200) / 2,
    status: row % 200_000 < 120_000 ? random.pick([200, 404, 500]) : random.pick(["200", "404", "500"]),
  })),
  paths: {
    machine: text("host"),
    busy: double("cpu", "user"),
    resting: double("cpu", "idle"),
    latest: double("load", 0),
    waiting: double("queue"),
    code: integer("status"),
  },
  queries: {
    M1: "SELECT {machine} AS h, round(avg({busy}), 6) AS b FROM {source} GROUP BY 1 ORDER BY b DESC, h LIMIT 5",
    M2: "SELECT count(*) AS n, max({latest}) AS l FROM {source} WHERE {resting} < 10",
    M3: "SELECT {machine} AS h, sum({waiting}) AS w FROM {source} WHERE {code} = 500 GROUP BY 1 ORDER BY w DESC, h LIMIT 5",
  },
};

const vectors = {
  name: "vectors",
  share: 0.01,
  records: rowsOf((random, row) => ({
    id: row,
    embedding: random.several(768, 768, () => Math.round((random.fraction() - 0.5) * 1e8) / 1e8),
    tokens: random.several(50, 500, () => random.skewed(50_000)),
  })),
  paths: { serial: integer("id"), axis: double("embedding", 700), ids: { steps: ["tokens"], type: "BIGINT[]" } },
  queries: {
    V1: "SELECT {serial} AS s FROM {source} ORDER BY {axis} DESC, s LIMIT 5",
    V2: "SELECT t, count(*) AS n FROM {source}, unnest({ids}) AS u(t) GROUP BY 1 ORDER BY n DESC, t LIMIT 5",
  },
};

export const GENERATED = [dense, sparse, keyed, prose, metrics, vectors];
