// An analyst's ordinary questions of the two workloads. Sums of fractions are rounded, so that engines agree on them.
import { queriesOf } from "./index.js";
import { orders } from "./orders.js";
import { social } from "./social.js";

const COUNT = "count(*) AS n";
const REVENUE = "round(sum({amount}), 2) AS revenue";
const countWhere = (condition) => `SELECT ${COUNT} FROM {source} WHERE ${condition}`;
const totalWhere = (condition) => `SELECT ${COUNT}, ${REVENUE} FROM {source} WHERE ${condition}`;
const by = (key, measures = COUNT, condition = "TRUE") =>
  `SELECT ${key} AS k, ${measures} FROM {source} WHERE ${condition} GROUP BY 1 ORDER BY 1`;

const ofOrders = {
  histogram: by("floor({amount} / 10)"),
  remainder: by("{shop_id} % 16", REVENUE),
  ranges: by("floor({order_id} / 10000)", `${COUNT}, max({amount}) AS most`),
  bands: by("CASE WHEN {amount} < 50 THEN 'low' WHEN {amount} < 250 THEN 'middle' ELSE 'high' END"),
  "case sum": by("{channel}", "round(sum(CASE WHEN {paid} THEN {amount} ELSE 0 END), 2) AS paid_amount"),
  pivot: by(
    "{city}",
    `round(sum(CASE WHEN {os} = 'ios' THEN {amount} END), 2) AS ios,
    round(sum(CASE WHEN {os} = 'android' THEN {amount} END), 2) AS android`,
  ),
  count_if: by("{status}", "count_if({amount} > 100) AS large, count_if({campaign_id} > 250) AS late"),
  "integer in": totalWhere("{shop_id} IN (1, 5, 17, 230, 512, 777)"),
  "mixed in": countWhere("{campaign_id} IN (3, 14, 15, 92, 65, 358)"),
  "text in": by("{os}", REVENUE, "{city} NOT IN ('Paris', 'Lima', 'Oslo', 'Rome')"),
  between: totalWhere("{amount} BETWEEN 20 AND 450"),
  mild: `SELECT round(avg({amount}), 4) AS mean, min({amount}) AS least, max({shop_id}) AS last_shop
    FROM {source} WHERE {status} != 'refunded'`,
  or: totalWhere("{channel} = 'web' OR {amount} > 400 OR {campaign_id} < 20"),
  like: by("{channel}", COUNT, "{sku} LIKE 'SKU-01%'"),
  days: `SELECT day(k) AS d, n, revenue FROM (${by("date_trunc('day', {event_time})", `${COUNT}, ${REVENUE}`)}) AS days ORDER BY 1`,
  hours: by("hour({event_time})", "round(avg({amount}), 4) AS mean", "{paid}"),
  extremes: by("{city}", "min({amount}) AS least, max({amount}) AS most, round(avg({amount}), 4) AS mean"),
  median: by("{channel}", "floor(median({amount})) AS middle"),
  "fill nulls": by("{os}", "sum(coalesce(CAST({campaign_id} AS BIGINT), 0)) AS total"),
  cast: by("CAST(floor({amount}) AS INT)"),
  formula: by("{status}", "round(sum({amount} * 1.2 - {shop_id} / 100), 0) AS net", "{amount} > 5"),
  deviation:
    "SELECT round(stddev_samp({amount}), 4) AS spread, round(avg(abs({amount} - 250)), 4) AS gap FROM {source}",
  top: `SELECT {order_id} AS id, {amount} AS total, {sku} AS product, {city} AS place FROM {source}
    WHERE {paid} ORDER BY total DESC, id LIMIT 20`,
  having: `SELECT {shop_id} AS shop, ${REVENUE} FROM {source} WHERE {amount} > 10
    GROUP BY 1 HAVING count(*) > 2000 ORDER BY 2 DESC, 1`,
};

const ofSocial = {
  "is null": by("{kind}", COUNT, "{collection} IS NULL OR {operation} = 'delete'"),
  coalesce: by("coalesce({operation}, {kind})"),
  minutes: `SELECT floor({time_us} / 60000000) AS k, ${COUNT} FROM {source} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`,
  shares: by("{collection}", "round(avg(CASE WHEN {operation} = 'delete' THEN 1.0 ELSE 0 END), 4) AS share"),
  prefix: countWhere("{did} LIKE 'did:plc:a%' AND {collection} LIKE '%feed%'"),
  latest: "SELECT {did} AS who, {time_us} AS at_us, {collection} AS event FROM {source} ORDER BY 2 DESC LIMIT 20",
};

export const ADHOC_QUERIES = [
  // As a DOUBLE, the amount is read with no CAST.
  { ...orders, columns: { ...orders.columns, amount: "DOUBLE" }, queries: ofOrders },
  { ...social, queries: ofSocial },
].flatMap(queriesOf);
