// The indexes that table configs declare, in any mix of Pinot's three spellings.

import { INDEX_KINDS, type IndexDefinition, type IndexKind } from "../../segment/indexes/definition.js";
import { canIndex } from "../index-definitions.js";
import { settingsOf } from "../index-settings.js";
import type { ColumnDefinition } from "../table-definition.js";
import { Section } from "./lenient.js";
import { readTrees } from "./trees.js";

/** The keys of `tableIndexConfig` that list columns, and that have settings by column. */
const LISTS: readonly (readonly [IndexKind, string, string?])[] = [
  ["inverted", "invertedIndexColumns"],
  ["range", "rangeIndexColumns"],
  ["sorted", "sortedColumn"],
  ["bloom", "bloomFilterColumns", "bloomFilterConfigs"],
  ["json", "jsonIndexColumns", "jsonIndexConfigs"],
];

/** Our name for a setting, and then Pinot's. */
const SETTINGS: Partial<Record<IndexKind, readonly (readonly string[])[]>> = {
  bloom: [["fpp", "fpp"]],
  text: [
    ["case_sensitive", "caseSensitive"],
    ["match_all", "useANDForMultiTermTextIndexQueries", "useANDForMultiTermQueries"],
    ["stop_words_include", "stopWordInclude", "stopWordsInclude"],
    ["stop_words_exclude", "stopWordExclude", "stopWordsExclude"],
  ],
};

type Mention = readonly [kind: IndexKind, column: string, settings: Section];

/** Of an item of `fieldConfigList`, in lower case. */
export function indexTypesOf(field: Section): string[] {
  return [...field.texts("indexType"), ...field.texts("indexTypes")].map((type) => type.toLowerCase());
}

/** Later ones override earlier ones. */
function mentionsIn(config: Section): Mention[] {
  const lists = config.section("tableIndexConfig");
  const none = new Section({}, lists.name);
  const texts = lists.section("multiColumnTextIndexConfig");
  return [
    ...LISTS.flatMap(([kind, list, byColumn]): Mention[] => {
      const settings = byColumn ? lists.section(byColumn) : none;
      return [
        ...lists.texts(list).map((column): Mention => [kind, column, none]),
        ...Object.keys(settings.json).map((column): Mention => [kind, column, settings.section(column)]),
      ];
    }),
    ...texts.texts("columns").flatMap((column): Mention[] => [
      ["text", column, texts.section("properties")],
      ["text", column, texts.section("perColumnProperties").section(column)],
    ]),
    ...config.sections("fieldConfigList").flatMap((field) => {
      const [column, indexes] = [field.required("name"), field.section("indexes")];
      const types = indexTypesOf(field);
      return INDEX_KINDS.flatMap((kind): Mention[] => [
        ...(types.includes(kind) ? [[kind, column, field.section("properties")] as const] : []),
        ...(indexes.has(kind) ? [[kind, column, indexes.section(kind)] as const] : []),
      ]);
    }),
  ];
}

/** Each is named after its column and kind. */
export function readIndexes(
  configs: readonly Section[],
  columns: readonly ColumnDefinition[],
  warn: (warning: string) => void,
): IndexDefinition[] {
  const indexes = new Map<string, IndexDefinition>();
  for (const [kind, column, section] of configs.flatMap(mentionsIn)) {
    const name = `${column}_${kind}`;
    const field = columns.find((each) => each.name === column);
    if (section.flag("disabled") || section.flag("enabled") === false) indexes.delete(name);
    else if (!field || !canIndex(kind, field.type)) {
      if (column)
        warn(
          `The ${kind} index on ${column} is left out: ${field ? "its type takes none" : "there is no such column"}.`,
        );
    } else {
      const properties = (SETTINGS[kind] ?? []).flatMap(([ours, ...theirs]) =>
        theirs.filter((key) => section.has(key)).map((key) => [ours, section.texts(key).join(",")]),
      );
      const settings = { ...indexes.get(name)?.settings, ...settingsOf(kind, Object.fromEntries(properties)) };
      indexes.set(name, { name, kind, targets: [{ column, path: [] }], settings });
      if (!/^$|StandardAnalyzer$/.test(section.text("luceneAnalyzerClass") ?? ""))
        warn(`The luceneAnalyzerClass of ${column} is ignored: its text is cut into words in the standard way.`);
    }
  }
  return [...indexes.values(), ...readTrees(configs, columns, warn)];
}
