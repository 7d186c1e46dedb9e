// When Pinot's stream config says that a consuming segment is sealed.
import { invalid } from "../../core/errors.js";
import { parseSize } from "../../core/size.js";
import type { TableDefinition } from "../table-definition.js";
import { Section } from "./lenient.js";

const PREFIX = "realtime.segment.flush.";
const UNIT_MS = [86_400_000, 3_600_000, 60_000, 1000];

export function streamsIn(config: Section): Section[] {
  return [
    ...config.section("ingestionConfig").section("streamIngestionConfig").sections("streamConfigMaps"),
    ...config.section("tableIndexConfig").sections("streamConfigs"),
  ];
}

export function sealingOf(config: Section): Pick<TableDefinition, "sealRows" | "sealAgeMs" | "sealBytes"> {
  const [stream = new Section({}, "")] = streamsIn(config);
  const first = <T>(keys: string[], read: (key: string) => T | undefined): T | undefined =>
    keys.map((key) => (stream.has(PREFIX + key) ? read(PREFIX + key) : undefined)).find(Boolean);
  const parsed = (parse: (text: string) => number, example: string) => (key: string) => {
    const value = parse(stream.required(key));
    if (Number.isNaN(value)) throw invalid(`${key} must be written as ${example} is`);
    return value;
  };
  return {
    // The old name `size` counts rows too.
    sealRows: first(["threshold.rows", "threshold.size", "threshold.size.llc", "threshold.segment.rows"], (key) =>
      stream.count(key),
    ),
    sealAgeMs: first(["threshold.time"], parsed(parsePeriod, "1h30m")),
    sealBytes: first(["threshold.segment.size", "desired.size"], parsed(parseSize, "200M")),
  };
}

/** Bare digits are milliseconds. */
export function parsePeriod(text: string): number {
  const counts = /^(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/i.exec(text.trim())?.slice(1);
  return counts?.reduce((total, count, index) => total + Number(count ?? 0) * UNIT_MS[index], 0) ?? Number(text);
}
