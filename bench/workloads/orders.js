import { ordersRecords } from "./orders-records.js";

export const orders = {
  name: "orders",
  dynamicPaths: 64,
  records: ordersRecords,
  columns: { order_id: "BIGINT", shop_id: "BIGINT", event_time: "DATETIME", amount: "DECIMAL(18,2)", status: "STRING" },
  variant: { column: "payload", steps: ["payload"] },
  paths: {
    sku: { steps: ["sku"], type: "STRING" },
    channel: { steps: ["channel"], type: "STRING", few: true },
    paid: { steps: ["paid"], type: "BOOLEAN" },
    campaign_id: { steps: ["campaign_id"], type: "BIGINT", mixed: true },
    first_sku: { steps: ["items", 0, "sku"], type: "STRING" },
    attr_7: { steps: ["attr_7"], type: "BIGINT", mixed: true },
    city: { steps: ["client", "city"], type: "STRING", few: true },
    os: { steps: ["client", "os"], type: "STRING", few: true },
  },
  sortKey: "{channel}, {paid}, {sku}",
  queries: {
    O1: `SELECT {channel} AS sales_channel, count(*) AS order_count,
      sum(CASE WHEN {paid} = TRUE THEN 1 ELSE 0 END) AS paid_count FROM {source}
      GROUP BY {channel} ORDER BY order_count DESC, sales_channel`,
    O2: `SELECT {sku} AS product, count(*) AS order_count FROM {source}
      WHERE {channel} = 'app' AND {paid} = TRUE GROUP BY {sku} ORDER BY order_count DESC, product LIMIT 10`,
    O3: `SELECT {campaign_id} AS campaign, sum({amount}) AS revenue FROM {source}
      WHERE {campaign_id} > 0 GROUP BY {campaign_id} ORDER BY revenue DESC, campaign LIMIT 10`,
    O4: `SELECT {first_sku} AS product, count(*) AS order_count FROM {source}
      GROUP BY {first_sku} ORDER BY order_count DESC, product LIMIT 10`,
    O5: "SELECT count(*) AS order_count FROM {source} WHERE {attr_7} > 500",
    O6: `SELECT {city} AS client_city, {os} AS client_os, sum({amount}) AS revenue FROM {source}
      WHERE {event_time} >= '2026-01-08 00:00:00' AND {event_time} < '2026-01-15 00:00:00'
      GROUP BY {city}, {os} ORDER BY revenue DESC, client_city, client_os`,
    O7: "SELECT {order_id} AS id, {amount} AS total FROM {source} WHERE {sku} = 'SKU-19876' ORDER BY id",
  },
};
