// Loads a file under a memory limit, runs some queries and streams every record. It prints the answers, the number of
// records and its peak memory, and is a process of its own so that nothing else counts.
import { open } from "../../dist/node.js";

const { directory, file, queries, ...options } = JSON.parse(process.argv[2]);
const db = await open(directory, options);
await db.load("events", file);
const answers = [];
for (const sql of queries) answers.push((await db.query(sql)).rows);
let rowCount = 0;
for await (const batch of db.stream("SELECT * FROM events")) rowCount += batch.toArrow().numRows;
await db.close();
const report = { answers, rowCount, megabytes: (process.resourceUsage().maxRSS * 1024) / 1e6 };
console.log(JSON.stringify(report, (_, value) => (typeof value === "bigint" ? String(value) : value)));
