// The PROPERTIES of a table, to and from its definition.

import { invalid, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { Path } from "../core/path.js";
import { parseSize } from "../core/size.js";
import { validateTimeZone } from "../core/time-zone.js";
import { Cursor } from "../sql/cursor.js";
import { parseSteps } from "../sql/parse-table-parts.js";
import { spellSteps } from "../sql/quote.js";
import { findColumn, resolvePath, stepsOf } from "./column-paths.js";
import { INGESTION_PROPERTY } from "./ingestion-property.js";
import { listOf, oneOf, type Property, quoteIfOdd } from "./property-text.js";
import { isStreamKey, withStreamProperties } from "./stream-properties.js";
import type { ColumnDefinition, TableDefinition, TimeColumn } from "./table-definition.js";
import { NANOS_PER_MS, parseNanos, spellNanos } from "./time-lengths.js";
import { UPSERT_PROPERTIES } from "./upsert-properties.js";

/** StarRocks' settings for placing and storing data in a cluster. None changes a table's rows. */
const IGNORED =
  /^(replicat(ion_num|ion_allocation|ed_storage)|storage_(medium|format|volume|cooldown_\w+)|in_memory|(enable_)?persistent_index(_type)?|compression|(fast_schema_evolution|light_schema_change)|bloom_filter_columns|colocate_with|write_quorum|bucket_size|datacache\.\w+|enable_async_write_back|file_bundling)$/;

function duration(
  key: "retentionMs" | `${"offline" | "realtime"}RetentionMs` | "graceMs" | "sealAgeMs",
  leastMs: number,
): Property {
  return {
    set(text) {
      const ms = text ? parseNanos(text) / NANOS_PER_MS : undefined;
      if (ms !== undefined && ms < leastMs) throw invalid(`It must be at least ${spellNanos(leastMs * NANOS_PER_MS)}`);
      return { [key]: ms };
    },
    show: ({ [key]: ms }) => (ms === undefined ? undefined : spellNanos(ms * NANOS_PER_MS)),
  };
}

function amount(key: "sealRows" | "sealBytes" | "sealEntries", parse: (text: string) => number): Property {
  return {
    set(text) {
      const value = text ? parse(text) : undefined;
      if (value !== undefined && !(Number.isSafeInteger(value) && value > 0)) {
        throw invalid(`It must be a whole number above 0${key === "sealBytes" ? ", or a size such as 100MB" : ""}`);
      }
      return { [key]: value };
    },
    show: ({ [key]: value }) => value?.toString(),
  };
}

function choice<Key extends keyof TableDefinition>(key: Key, choices: TableDefinition[Key][]): Property {
  return {
    set(text) {
      return { [key]: text ? oneOf(text, choices.filter(Boolean) as string[]) : choices[0] };
    },
    show: (definition) => (definition[key] === choices[0] ? undefined : `${definition[key]}`),
  };
}

function ofTime(
  parse: (text: string) => Partial<TimeColumn>,
  show: (time: TimeColumn) => string | undefined,
): Property {
  return {
    set(text, { time }) {
      if (text && !time) throw invalid("The table has no time column", 'Set "time_column" too.');
      return { time: time && { ...time, ...parse(text) } };
    },
    show: ({ time }) => time && show(time),
  };
}

function withRole(role: "metric" | "dimension"): Property {
  return {
    set(text, definition) {
      const listed = listOf(text, definition, (column) => column) ?? [];
      const roleOf = (column: ColumnDefinition) =>
        listed.includes(column) ? role : column.role === role ? undefined : column.role;
      return { columns: definition.columns.map((column) => ({ ...column, role: roleOf(column) })) };
    },
    show: ({ columns }) =>
      columns.flatMap((column) => (column.role === role ? quoteIfOdd(column.name) : [])).join(", ") || undefined,
  };
}

/** They are applied in this order. */
const PROPERTIES: Readonly<Record<string, Property>> = {
  table_type: choice("tableType", ["realtime", "offline", "hybrid"]),
  time_column: {
    set(text, definition) {
      const place = text ? resolvePath(definition, stepsIn(text, definition)) : undefined;
      const isSame =
        JSON.stringify([place?.column, place?.path]) ===
        JSON.stringify([definition.time?.column, definition.time?.path]);
      return { time: isSame ? definition.time : place };
    },
    show: (definition) => definition.time && spellSteps(stepsOf(definition, definition.time), quoteIfOdd),
  },
  time_unit: ofTime(
    (text) => ({ unitNanos: text ? parseNanos(text) : undefined }),
    ({ unitNanos }) => (unitNanos === undefined ? undefined : spellNanos(unitNanos).replace(/^1(?=\D)/, "")),
  ),
  time_format: ofTime(
    (text) => ({ pattern: text || undefined }),
    ({ pattern }) => pattern,
  ),
  time_zone: ofTime(
    (text) => {
      if (text) validateTimeZone(text);
      return { timeZone: text || undefined };
    },
    ({ timeZone }) => timeZone,
  ),
  segment_granularity: choice("segmentGranularity", [undefined, "hour", "day", "month"]),
  retention: duration("retentionMs", 1),
  offline_retention: duration("offlineRetentionMs", 1),
  realtime_retention: duration("realtimeRetentionMs", 1),
  ...UPSERT_PROPERTIES,
  // Commits rely on a snapshot outliving its successor's creation.
  snapshot_grace: duration("graceMs", 1000),
  seal_rows: amount("sealRows", Number),
  seal_bytes: amount("sealBytes", parseSize),
  seal_entries: amount("sealEntries", Number),
  seal_age: duration("sealAgeMs", 1),
  unknown_keys: choice("unknownKeys", ["keep", "drop", "fail"]),
  dimension_columns: withRole("dimension"),
  metric_columns: withRole("metric"),
  ingestion: INGESTION_PROPERTY,
};

export function withProperties(
  definition: TableDefinition,
  written: Readonly<Record<string, string>>,
): TableDefinition {
  const given = new Map(Object.entries(written).map(([key, text]) => [key.toLowerCase(), text]));
  const names = Object.keys(PROPERTIES);
  for (const key of given.keys()) {
    if (names.includes(key) || IGNORED.test(key) || isStreamKey(key)) continue;
    throw invalid(`A table has no property ${key}`, didYouMean(key, names) ?? `There are ${names.join(", ")}.`);
  }
  let result = definition;
  for (const name of names) {
    const text = given.get(name);
    try {
      if (text !== undefined) result = { ...result, ...PROPERTIES[name].set(text, result) };
    } catch (error) {
      if (!(error instanceof VarietalError)) throw error;
      throw new VarietalError(error.code, `The property ${name} cannot be set. ${error.reason}`, { hint: error.hint });
    }
  }
  return { ...result, streams: withStreamProperties(result.streams, written) };
}

export function propertiesOf(definition: TableDefinition): [name: string, text: string][] {
  const named = Object.entries(PROPERTIES).flatMap(([name, { show }]): [string, string][] => {
    const text = show(definition);
    return text === undefined ? [] : [[name, text]];
  });
  return [...named, ...Object.entries(definition.streams ?? {})];
}

/** Inside a property's quotes, `@timestamp` and `event-time` need no backticks. */
function stepsIn(text: string, definition: TableDefinition): Path {
  if (findColumn(definition, text)) return [text];
  if (!/[`[]/.test(text)) return text.split(".");
  const cursor = new Cursor(text);
  const steps = parseSteps(cursor);
  return cursor.peek().kind === "end" ? steps : cursor.expected("the end of the path");
}
