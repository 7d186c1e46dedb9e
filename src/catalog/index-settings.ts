// The properties of an index, to and from its settings.
import { invalid } from "../core/errors.js";
import type { IndexKind, IndexSettings } from "../segment/indexes/definition.js";

interface Property {
  readonly of: IndexKind;
  readonly setting?: keyof IndexSettings;
  /** Undefined if the text is no value of it. */
  read(text: string): unknown;
}

const flag = (text: string): boolean | undefined => (/^(true|false)$/i.test(text) ? /t/i.test(text) : undefined);
const words = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
const count = (text: string): number | undefined => (/^0*[1-9]\d{0,9}$/.test(text) ? +text : undefined);

export const UNSTARRED = "skip_star_nodes";

const PROPERTIES = new Map<string, Property>([
  ["case_sensitive", { of: "text", setting: "caseSensitive", read: flag }],
  ["match_all", { of: "text", setting: "needsAll", read: flag }],
  ["stop_words_include", { of: "text", setting: "addedStopWords", read: words }],
  ["stop_words_exclude", { of: "text", setting: "removedStopWords", read: words }],
  ["fpp", { of: "bloom", setting: "falsePositives", read: (text) => (+text >= 1e-9 && +text < 1 ? +text : undefined) }],
  // The cells of the index serve every radius.
  ["resolution", { of: "h3", read: words }],
  ["resolutions", { of: "h3", read: words }],
  ["max_leaf_records", { of: "star_tree", setting: "maxLeafRecords", read: count }],
  ["max_cardinality", { of: "star_tree", setting: "maxCardinality", read: count }],
  // `withIndex` finds these among the dimensions.
  [UNSTARRED, { of: "star_tree", read: words }],
]);

export function settingsOf(kind: IndexKind, properties: Readonly<Record<string, string>>): IndexSettings {
  const settings = Object.entries(properties).flatMap(([name, text]) => {
    const property = PROPERTIES.get(name.toLowerCase());
    if (property?.of !== kind) {
      const names = [...PROPERTIES].flatMap(([known, { of }]) => (of === kind ? known : []));
      throw invalid(`This kind of index has no property ${name}`, `It has ${names.join(", ") || "none"}.`);
    }
    const value = property.read(text);
    if (value === undefined) throw invalid(`The property ${name} of an index cannot be ${text}`);
    return property.setting ? [[property.setting, value]] : [];
  });
  return Object.fromEntries(settings);
}

/** Without `UNSTARRED`, which names the index's targets. */
export function propertiesOfSettings(settings: IndexSettings): [name: string, text: string][] {
  return [...PROPERTIES].flatMap(([name, { setting }]): [string, string][] =>
    setting && settings[setting] !== undefined ? [[name, `${settings[setting]}`]] : [],
  );
}
