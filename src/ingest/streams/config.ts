// Reads a table's stream config, whose keys are Pinot's.

import { parsePeriod } from "../../catalog/pinot/flush.js";
import { resolveReferences } from "../../catalog/secrets.js";
import type { StreamProperties } from "../../catalog/stream-properties.js";
import { invalid, notSupported } from "../../core/errors.js";
import type { Environment } from "../../storage/options.js";
import type { MessageFormat, StreamSettings, TopicOptions } from "./source.js";

export interface StreamConfig {
  readonly type: "kafka" | "pulsar";
  readonly setting: StreamSettings;
  readonly topic: TopicOptions;
  readonly format: MessageFormat;
}

/** The keys of `properties` are in lower case. */
export function readStreamConfig(properties: StreamProperties, environment: Environment): StreamConfig {
  const setting: StreamSettings = (name) => {
    const key = name.toLowerCase();
    return key in properties ? resolveReferences({ [key]: properties[key] }, environment, "stream")[key] : undefined;
  };
  const type =
    setting("streamType")?.toLowerCase() ?? ["kafka", "pulsar"].find((each) => setting(`stream.${each}.topic.name`));
  if (type === undefined) throw invalid("The stream config has no stream.kafka.topic.name or stream.pulsar.topic.name");
  if (type !== "kafka" && type !== "pulsar")
    throw notSupported(`The streamType ${type}`, "There are kafka and pulsar.");
  const own = (key: string): string | undefined => setting(`stream.${type}.${key}`) || undefined;
  const topic = own("topic.name")?.trim();
  if (!topic) throw invalid(`The stream config has no stream.${type}.topic.name`);
  const start = startOf(own("consumer.prop.auto.offset.reset"));
  const onLostOffset = own("on.lost.offset")?.toLowerCase() as TopicOptions["onLostOffset"];
  const metadata = own("metadata.populate")?.toLowerCase() === "true";
  return { type, setting, topic: { topic, start, onLostOffset }, format: { ...formatOf(own), metadata } };
}

function startOf(text = "smallest"): TopicOptions["start"] {
  if (/^(smallest|earliest)$/i.test(text)) return "earliest";
  if (/^(largest|latest)$/i.test(text)) return "latest";
  const isInstant = /^\d{4}-.*T.*(Z|[+-]\d\d:\d\d)$/.test(text);
  const start = new Date(isInstant ? text : Date.now() - parsePeriod(text));
  if (!Number.isNaN(start.getTime())) return start;
  throw invalid(
    "auto.offset.reset must be smallest, largest, a period such as 2d, or a time such as 2024-05-01T00:00:00Z",
  );
}

function formatOf(own: StreamSettings): MessageFormat {
  const decoder = own("decoder.class.name")?.trim() ?? "json";
  const option = (key: string): string | undefined => own(`decoder.prop.${key}`);
  const required = (key: string): string => {
    const value = option(key);
    if (value === undefined) throw invalid(`The stream config has no decoder.prop.${key}`);
    return value;
  };
  if (/^json$|JSON(Schema)?MessageDecoder$/i.test(decoder)) return {};
  if (/^csv$|CSVMessageDecoder$/i.test(decoder)) {
    const dialect = option("fileFormat")?.toUpperCase() ?? "DEFAULT";
    if (!["DEFAULT", "RFC4180", "EXCEL", "TDF"].includes(dialect)) throw notSupported(`The CSV fileFormat ${dialect}`);
    const refused = ["commentMarker", "recordSeparator", "skipHeader", "ignoreSurroundingSpaces"].find(
      (key) => (option(key) ?? "false") !== "false",
    );
    if (refused) throw notSupported(`The CSV setting ${refused}`);
    const delimiter = option("delimiter")?.replace("\\t", "\t") ?? (dialect === "TDF" ? "\t" : ",");
    const csv = {
      names: required("header").split(delimiter),
      delimiter,
      quote: option("quoteCharacter"),
      escape: option("escapeCharacter"),
      nullText: option("nullStringValue"),
      multiValueDelimiter: option("multiValueDelimiter"),
    };
    return { format: "csv", csv };
  }
  if (!/^avro$|(Simple|Registry)AvroMessageDecoder$/i.test(decoder))
    throw notSupported(`The decoder ${decoder}`, "There are json, csv and avro.");
  if (!/Registry/.test(decoder) && !option("schema.registry.rest.url"))
    return { format: "avro", schema: required("schema") };
  const userInfo = option("schema.registry.basic.auth.user.info") ?? option("basic.auth.user.info");
  return { format: "avro", schemaRegistry: { url: required("schema.registry.rest.url").split(",")[0], userInfo } };
}
