// Draws docs/speed.svg from the table of warm queries in docs/benchmarks.md.
import { readFileSync, writeFileSync } from "node:fs";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [760, 270, 44, 58, 226];
const GOAL = 3;

const section = readFileSync("docs/benchmarks.md", "utf8")
  .split(/^## /m)
  .find((text) => text.startsWith("Warm queries"));
const [[, ...queries], , ...rows] = section.match(/^\|.*\|$/gm).map((line) =>
  line
    .split("|")
    .slice(1, -1)
    .map((cell) => cell.trim()),
);
const ours = rows.find(([name]) => name === "Varietal, short form");
const peers = rows.filter(([name]) => !name.startsWith("Varietal"));
const speedUps = queries.map((_, index) => Math.min(...peers.map((row) => row[index + 1])) / ours[index + 1]);

const ticks = [1, GOAL, 10, 30];
// The scale is logarithmic, and bars start from equal speed.
const y = (ratio) => (BOTTOM - ((BOTTOM - TOP) * Math.log(ratio)) / Math.log(Math.max(30, ...speedUps))).toFixed(1);
const text = (x, at, words, more = "") => `<text x="${x}" y="${at}" ${more}>${words}</text>`;
const step = Math.floor((WIDTH - LEFT - 12) / queries.length);

const grid = ticks.flatMap((tick) => [
  `<path d="M${LEFT} ${y(tick)}H${WIDTH - 12}" stroke="${tick === 1 ? "#57606a" : "#d8dee4"}"/>`,
  text(LEFT - 8, y(tick), `${tick}×`, 'text-anchor="end" dy="4"'),
]);
const bars = speedUps.flatMap((ratio, index) => {
  const middle = LEFT + step * (index + 0.5);
  return [
    `<path d="M${middle} ${BOTTOM}V${y(ratio)}" stroke="#7b2d5b" stroke-width="${step - 22}"/>`,
    text(middle, y(Math.max(1, ratio)), `${ratio.toFixed(ratio < 10 ? 1 : 0)}×`, 'text-anchor="middle" dy="-5"'),
    text(middle, BOTTOM + 18, queries[index], 'text-anchor="middle"'),
  ];
});
const title = "Warm queries on raw JSON: speed-up over the fastest hand-made schema in DuckDB or ClickHouse";

writeFileSync(
  "docs/speed.svg",
  [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13" fill="#24292f">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(12, 24, title, 'font-size="14" font-weight="bold"'),
    ...grid,
    ...bars,
    text(
      WIDTH - 12,
      HEIGHT - 6,
      "S: a social stream. O: order events. 1M rows, 2 cores, logarithmic scale.",
      'text-anchor="end" font-size="11" fill="#57606a"',
    ),
    "</svg>\n",
  ].join("\n"),
);
