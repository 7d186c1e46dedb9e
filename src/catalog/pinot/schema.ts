// Reads Pinot's schema JSON.

import { invalid, notSupported } from "../../core/errors.js";
import type { SqlType } from "../../core/types.js";
import * as types from "../../core/types.js";
import { parseTimeFormat } from "../../functions/pinot/time-formats.js";
import type { ColumnDefinition, Ingestion, TimeColumn } from "../table-definition.js";
import type { Section } from "./lenient.js";

export type Transform = NonNullable<Ingestion["transforms"]>[number];
type ColumnSettings = NonNullable<Ingestion["columns"]>[number];

export interface PinotSchema {
  readonly columns: readonly ColumnDefinition[];
  readonly settings: readonly ColumnSettings[];
  readonly transforms: readonly Transform[];
  /** The columns that could be the table's time column. */
  readonly times: readonly TimeColumn[];
  /** The one that is, unless a config names another. */
  readonly defaultTime?: TimeColumn;
}

/** Pinot's decimals have no fixed scale, and a column of ours needs one. */
const BIG_DECIMAL = types.decimal(38, 18);

const TYPES = new Map<string, SqlType>([
  ["INT", types.INT],
  ["LONG", types.BIGINT],
  ["FLOAT", types.FLOAT],
  ["DOUBLE", types.DOUBLE],
  ["BIG_DECIMAL", BIG_DECIMAL],
  ["BOOLEAN", types.BOOLEAN],
  ["TIMESTAMP", types.DATETIME],
  ["STRING", types.VARCHAR],
  ["UUID", types.VARCHAR],
  ["JSON", types.JSON_TYPE],
  ["BYTES", types.VARBINARY],
  ["LIST", types.VARIANT],
  ["STRUCT", types.VARIANT],
  ["OPEN_STRUCT", types.VARIANT],
  ["MAP", types.VARIANT],
]);

const LENGTH_STRATEGIES = new Map<string, ColumnSettings["whenTooLong"]>([
  ["TRIM_LENGTH", "cut"],
  ["ERROR", "fail"],
  ["SUBSTITUTE_DEFAULT_VALUE", "nullValue"],
  ["NO_ACTION", undefined],
]);
/** In force only where the schema names a strategy and no length. */
const DEFAULT_MAX_LENGTH = 512;

export function readSchema(schema: Section): PinotSchema {
  const honoursNotNull = schema.flag("enableColumnBasedNullHandling");
  const columns: ColumnDefinition[] = [];
  const settings: ColumnSettings[] = [];
  const transforms: Transform[] = [];
  const times: TimeColumn[] = [];
  const add = (field: Section, role: "dimension" | "metric", format?: string, outer = field): void => {
    const name = field.required("name");
    const type = typeOf(field);
    const isNotNull = outer.flag("notNull") ?? outer.flag("nullable") === false;
    const isNullable = !(honoursNotNull && isNotNull);
    columns.push({ id: columns.length, name, type, role, isNullable, comment: outer.text("description") });
    const own = settingsOf(name, outer, type);
    if (own.nullValue !== undefined || own.maxLength) settings.push(own);
    const expression = outer.text("transformFunction");
    if (expression) transforms.push({ column: name, expression });
    if (type.kind === "DATETIME") times.push({ column: name, path: [] });
    else if (format) times.push(timeColumn(name, format));
  };
  for (const field of schema.sections("dimensionFieldSpecs")) add(field, "dimension");
  for (const field of schema.sections("metricFieldSpecs")) add(field, "metric");
  for (const field of schema.sections("complexFieldSpecs")) add(field, "dimension");
  // A TIMESTAMP dimension is the time column only if the config says so.
  const firstDeclared = times.length;
  for (const field of schema.sections("dateTimeFieldSpecs"))
    add(field, "dimension", field.word("dataType") === "TIMESTAMP" ? undefined : field.required("format"));
  if (schema.has("timeFieldSpec")) {
    const spec = schema.section("timeFieldSpec");
    const { field, format, transform } = readTimeFieldSpec(spec);
    add(field, "dimension", format, spec);
    if (transform) transforms.push(transform);
  }
  if (columns.length === 0)
    throw invalid("The schema has no fields", "Give Pinot's schema JSON, with its dimensionFieldSpecs.");
  const declared = times.slice(firstDeclared);
  const preferred = schema.has("timeFieldSpec") ? declared.at(-1) : declared.length === 1 ? declared[0] : undefined;
  return { columns, settings, transforms, times, defaultTime: preferred };
}

function typeOf(field: Section): SqlType {
  const written = field.word("dataType") ?? field.required("dataType");
  const type = TYPES.get(written);
  if (!type)
    throw notSupported(
      `The dataType ${written} of ${field.text("name") ?? field.name}`,
      `There are ${[...TYPES.keys()].join(", ")}.`,
    );
  return field.flag("singleValueField") === false && !types.isDynamic(type) ? { kind: "ARRAY", element: type } : type;
}

function settingsOf(column: string, field: Section, type: SqlType): ColumnSettings {
  const written = field.json.defaultNullValue ?? undefined;
  const nullValue = typeof written === "object" ? JSON.stringify(written) : written?.toString();
  const { kind } = type.kind === "ARRAY" ? type.element : type;
  const strategy = field.word("maxLengthExceedStrategy");
  const length = field.count("maxLength") ?? (strategy ? DEFAULT_MAX_LENGTH : undefined);
  if (strategy && !LENGTH_STRATEGIES.has(strategy)) throw notSupported(`The maxLengthExceedStrategy ${strategy}`);
  const whenTooLong = LENGTH_STRATEGIES.get(strategy ?? (kind === "VARCHAR" ? "TRIM_LENGTH" : "NO_ACTION"));
  if (!length || !whenTooLong || !["VARCHAR", "VARBINARY", "JSON"].includes(kind)) return { column, nullValue };
  if (kind === "JSON" || (type.kind === "ARRAY" && whenTooLong === "nullValue"))
    throw notSupported(`The maxLengthExceedStrategy ${strategy} of ${column}`);
  return { column, nullValue, maxLength: Math.min(length, 2 ** 31 - 1), whenTooLong };
}

function timeColumn(column: string, text: string): TimeColumn {
  const format = parseTimeFormat(text);
  return "nanos" in format
    ? { column, path: [], unitNanos: Number(format.nanos) }
    : { column, path: [], pattern: format.pattern, timeZone: format.zone };
}

/** The legacy field, nested as Pinot has it or flat. Times that arrive in another unit are converted. */
function readTimeFieldSpec(spec: Section): { field: Section; format: string; transform?: Transform } {
  const incoming = spec.has("incomingGranularitySpec") ? spec.section("incomingGranularitySpec") : spec;
  const field = spec.has("outgoingGranularitySpec") ? spec.section("outgoingGranularitySpec") : incoming;
  const lengthOf = (
    part: Section,
    unit = part.word("timeType") ?? part.word("incomingGranularity") ?? "MILLISECONDS",
  ) => `${part.count("timeUnitSize") ?? part.count("timeunitSize") ?? 1}:${unit}`;
  const formatOf = (part: Section, length: string) => `${length}:${part.text("timeFormat") ?? "EPOCH"}`;
  const [given, stored] = [lengthOf(incoming, spec.word("incomingGranularity")), lengthOf(field)];
  const [from, format] = [formatOf(incoming, given), formatOf(field, stored)];
  const [source, column] = [incoming.required("name"), field.required("name")];
  if (from === format && source === column) return { field, format };
  const quoted = (text: string, mark: string): string => mark + text.replaceAll(mark, mark + mark) + mark;
  const [units, others] = [from, format].map((each) => /^1:(\w+):EPOCH$/.exec(each)?.[1]);
  const [name, args] = units && others ? ["timeConvert", [units, others]] : ["dateTimeConvert", [from, format, stored]];
  const expression = `${name}(${[quoted(source, '"'), ...args.map((arg) => quoted(arg, "'"))].join(", ")})`;
  return { field, format, transform: { column, expression, always: source === column || undefined } };
}
