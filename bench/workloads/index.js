import { orders } from "./orders.js";
import { social } from "./social.js";

/**
 * @typedef {object} Workload
 * @property {string} name
 * @property {(rowCount: number) => Iterable<object>} records
 * @property {Record<string, string>} columns The typed columns and their SQL types; top-level keys of a record.
 * @property {{ column: string, steps: string[] }} variant The Variant column, and where its value lies in a record.
 * @property {Record<string, PathField>} paths The queried paths, by the name that each takes as a real column.
 * @property {number} [dynamicPaths] A limit without which ClickHouse runs out of open files.
 * @property {string} sortKey How a hand-tuned ClickHouse table is sorted.
 * @property {Record<string, string>} queries SQL with placeholders (see `render`), whose ORDER BY leaves no ties.
 *
 * @typedef {object} PathField
 * @property {(string | number)[]} steps From the Variant column down; indexes start at 0.
 * @property {"STRING" | "BIGINT" | "BOOLEAN"} type
 * @property {boolean} [few] It has few distinct values.
 * @property {boolean} [long] Its values are too long for an ENUM.
 * @property {boolean} [mixed] Some of its values are of other types.
 */
export const WORKLOADS = [social, orders];

export const queriesOf = (workload) =>
  Object.entries(workload.queries).map(([id, template]) => ({ id, workload, template }));

export const QUERIES = WORKLOADS.flatMap(queriesOf);

const PLACEHOLDER = /\{(\w+)(:micros)?\}/g;

/**
 * Spells a template for one engine and layout. `{source}` becomes `dialect.source`. `{name}` becomes `dialect.path(field)`
 * or, for a typed column, `dialect.column(field)`. `{name:micros}` reads microseconds from the epoch as a time.
 */
export function render({ workload, template }, dialect) {
  const { path, column = ({ name }) => name } = dialect;
  return template.replace(/\s+/g, " ").replace(PLACEHOLDER, (_, name, micros) => {
    if (name === "source") return dialect.source;
    const field = fieldOf(workload, name);
    const value = field.steps ? path(field) : column(field);
    return micros ? dialect.fromMicros(value) : value;
  });
}

/** The columns and paths that a query reads; the paths have `steps`. */
export function fieldsRead({ workload, template }) {
  const names = new Set(Array.from(template.matchAll(PLACEHOLDER), ([, name]) => name));
  names.delete("source");
  return [...names].map((name) => fieldOf(workload, name));
}

export function pathFields(workload) {
  return Object.keys(workload.paths).map((name) => fieldOf(workload, name));
}

function fieldOf({ columns, paths }, name) {
  return name in paths ? { name, ...paths[name] } : { name, type: columns[name] };
}

/** `root.a[0].b`, for a language whose arrays start at `firstIndex`. */
export function dotted([root, ...steps], firstIndex = 0) {
  return root + steps.map((step) => (typeof step === "number" ? `[${step + firstIndex}]` : `.${step}`)).join("");
}

export function jsonPath(steps) {
  return dotted(["$", ...steps]);
}

export function quote(text) {
  return `'${text.replaceAll("'", "''")}'`;
}
