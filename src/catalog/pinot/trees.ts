// The star-trees that a table config declares.
import type { IndexDefinition, Measure } from "../../segment/indexes/definition.js";
import type { ColumnDefinition, ColumnPath } from "../table-definition.js";
import { canBeDimension, isMergeable, measuresOfMetrics, withParameter } from "../tree-definitions.js";
import type { Section } from "./lenient.js";

const DEFAULT_MAX_CARDINALITY = 10_000;

const targetOf = (column: string): ColumnPath => ({ column, path: [] });

/** Pinot lists them as `SUM__column`, or as objects that may have a sketch's size. */
function measuresOf(tree: Section, columns: readonly ColumnDefinition[], warn: (warning: string) => void): Measure[] {
  const pairs = tree.texts("functionColumnPairs").map((pair) => pair.split(/__(.*)/s, 2));
  const objects = tree.sections("aggregationConfigs").map((each) => {
    const parameters = each.section("functionParameters");
    const size = parameters.count("log2m") ?? parameters.count("p");
    return [each.required("aggregationFunction"), each.required("columnName"), size?.toString()];
  });
  return [...pairs, ...objects].flatMap(([written = "", column = "*", parameter]) => {
    const name = written.toLowerCase();
    if (column === "*" ? name === "count" : isMergeable(name) && columns.some((each) => each.name === column)) {
      const target = column !== "*" && { target: targetOf(column) };
      return withParameter({ function: name, ...target, ...(parameter && { parameter }) });
    }
    warn(`A star-tree cannot store ${written} of ${column}, so queries that ask for it read the rows.`);
    return [];
  });
}

/** They are named `star_tree_1` and so on, and `star_tree_default`. */
export function readTrees(
  configs: readonly Section[],
  columns: readonly ColumnDefinition[],
  warn: (warning: string) => void,
): IndexDefinition[] {
  const lists = configs.map((config) => config.section("tableIndexConfig"));
  // The two halves of a hybrid table mostly declare the same.
  const declared = new Map(
    lists.flatMap((list) => list.sections("starTreeIndexConfigs")).map((tree) => [JSON.stringify(tree.json), tree]),
  );
  const trees = [...declared.values()].flatMap((tree, place): IndexDefinition | [] => {
    const order = [...new Set(tree.texts("dimensionsSplitOrder"))];
    const unfit = order.find((column) => !columns.some(({ name, type }) => name === column && canBeDimension(type)));
    if (unfit !== undefined) {
      warn(`A star-tree is left out: ${unfit} is not a single-value column.`);
      return [];
    }
    const skipped = tree.texts("skipStarNodeCreationForDimensions");
    const unstarred = order.flatMap((column, at) => (skipped.includes(column) ? at : []));
    const maxLeafRecords = Number(tree.text("maxLeafRecords"));
    const settings = { ...(maxLeafRecords > 0 && { maxLeafRecords }), ...(unstarred.length > 0 && { unstarred }) };
    return {
      name: `star_tree_${place + 1}`,
      kind: "star_tree",
      targets: order.map(targetOf),
      settings,
      measures: measuresOf(tree, columns, warn),
    };
  });
  if (!lists.some((list) => list.flag("enableDefaultStarTree"))) return trees;
  const dimensions = columns.filter(
    ({ role, type }) => role && role !== "metric" && type.kind !== "JSON" && canBeDimension(type),
  );
  return trees.concat({
    name: "star_tree_default",
    kind: "star_tree",
    targets: dimensions.map(({ name }) => targetOf(name)),
    settings: { maxCardinality: DEFAULT_MAX_CARDINALITY },
    measures: measuresOfMetrics(columns, ["sum"]),
  });
}
