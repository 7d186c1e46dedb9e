import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Random } from "../workloads/random.js";

const SAMPLE = resolve(process.env.VARIETAL_TEST_DATA ?? "", "pinot/githubEvents/2021-07-21-few-hours.json");
const HASH = /\b[0-9a-f]{40}\b/g;

/** Real events over and over, each time with other users, repositories, hashes, ids and times. */
function* records(rowCount) {
  const lines = readFileSync(SAMPLE, "utf8").trim().split("\n");
  const samples = lines.map((line) => ({ line, ...JSON.parse(line) }));
  const random = new Random(11);
  for (let row = 0; row < rowCount; row++) {
    const { line, actor, repo } = random.pick(samples);
    const [user, project] = [random.skewed(40), random.skewed(20)];
    const varied = line
      .replaceAll(repo.name, `${repo.name}-${project}`)
      .replaceAll(`"${actor.login}"`, `"${actor.login}${user}"`)
      .replace(HASH, () => random.token("0123456789abcdef", 40))
      .replace(/"(message|body|title)":"/g, (start) => `${start}#${random.between(1, 99_999)} `);
    const event = JSON.parse(varied);
    event.id = String(17_244_207_336 + row);
    event.actor.id += user;
    event.created_at = new Date(Date.UTC(2021, 6, 21) + row * 1000).toISOString().replace(".000", "");
    yield event;
  }
}

const text = (...steps) => ({ steps, type: "STRING" });

export const github = {
  name: "github",
  missing: existsSync(SAMPLE) ? undefined : "needs the sample files in VARIETAL_TEST_DATA",
  dynamicPaths: 64,
  share: 0.05,
  records,
  paths: {
    kind: text("type"),
    login: text("actor", "login"),
    repository: text("repo", "name"),
    act: text("payload", "action"),
    lang: text("payload", "pull_request", "base", "repo", "language"),
    additions: { steps: ["payload", "pull_request", "additions"], type: "BIGINT" },
    body: { ...text("payload", "comment", "body"), long: true },
    label: text("payload", "issue", "labels", 0, "name"),
    commits: { steps: ["payload", "commits"], type: "STRUCT(author STRUCT(name VARCHAR))[]" },
  },
  queries: {
    G1: `SELECT {repository} AS r, count(DISTINCT {login}) AS n FROM {source} WHERE {kind} = 'PushEvent'
      GROUP BY 1 ORDER BY n DESC, r LIMIT 10`,
    G2: `SELECT {lang} AS l, count(*) AS n, sum({additions}) AS added FROM {source} WHERE {act} = 'opened'
      GROUP BY 1 ORDER BY n DESC, l LIMIT 10`,
    G3: "SELECT count(*) AS n FROM {source} WHERE lower({body}) LIKE '%thank%'",
    G4: "SELECT {label} AS l, count(*) AS n FROM {source} GROUP BY 1 ORDER BY n DESC, l LIMIT 10",
    G5: `SELECT c.author.name AS who, count(*) AS n FROM {source}, unnest({commits}) AS u(c)
      GROUP BY 1 ORDER BY n DESC, who LIMIT 10`,
  },
};
