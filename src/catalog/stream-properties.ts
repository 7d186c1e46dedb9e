// The properties of a table that name its streams. They are Pinot's keys; those of a second stream start with `2.`.
import { invalid } from "../core/errors.js";
import { isLiteralSecret } from "./secrets.js";

export type StreamProperties = Readonly<Record<string, string>>;

const STREAM_KEY = /^(\d+\.)?(streamType$|stream\.|security\.protocol$|sasl\.|ssl\.)/i;

export function isStreamKey(key: string): boolean {
  return STREAM_KEY.test(key);
}

/** Empty text removes a key. */
export function withStreamProperties(
  stored: StreamProperties | undefined,
  written: StreamProperties,
): StreamProperties | undefined {
  const all = new Map(Object.entries(stored ?? {}).map((entry) => [entry[0].toLowerCase(), entry]));
  for (const [key, text] of Object.entries(written).filter(([key]) => isStreamKey(key))) {
    if (isLiteralSecret(key, text)) {
      throw invalid(
        `The property ${key} holds a secret, which is never stored`,
        `Put it in an environment variable, and write "${key}" = "\${NAME}".`,
      );
    }
    if (text) all.set(key.toLowerCase(), [key, text]);
    else all.delete(key.toLowerCase());
  }
  return all.size > 0 ? Object.fromEntries(all.values()) : undefined;
}

/** Keeps only the keys that say how to read. */
export function joinStreams(streams: readonly StreamProperties[]): StreamProperties {
  const entries = streams.flatMap((stream, index) =>
    Object.entries(stream).map(([key, text]) => [index > 0 ? `${index + 1}.${key}` : key, text]),
  );
  return Object.fromEntries(entries.filter(([key]) => isStreamKey(key)));
}

/** Each stream's keys are in lower case. */
export function splitStreams(properties: StreamProperties = {}): StreamProperties[] {
  const streams: Record<string, Record<string, string>> = {};
  for (const [key, text] of Object.entries(properties)) {
    const [prefix, number = "1"] = /^(?:(\d+)\.)?/.exec(key) as RegExpExecArray;
    streams[number] ??= {};
    streams[number][key.slice(prefix.length).toLowerCase()] = text;
  }
  return Object.values(streams);
}
