import { VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { Expr } from "../expr/expression.js";
import type { Implementation } from "../expr/implementation.js";
import { numberLiteral } from "../expr/literals.js";
import type { Dialect } from "../sql/lexer.js";
import { aggregates } from "./aggregate.js";
import { eventAggregates } from "./aggregate-events.js";
import { statistics } from "./aggregate-statistics.js";
import { arithmetics } from "./arithmetic.js";
import { arrays } from "./arrays.js";
import { bits } from "./bits.js";
import { comparisons } from "./comparison.js";
import { conditionals } from "./conditional.js";
import { containers } from "./containers.js";
import type { Family, FunctionDefinition } from "./definition.js";
import { invalidQuery } from "./definition.js";
import { digests } from "./digests.js";
import { hintForForeignName } from "./foreign-names.js";
import { geospatial } from "./geo/geo.js";
import { maps } from "./maps.js";
import { mathematics } from "./math.js";
import { patterns } from "./patterns.js";
import { overElements } from "./pinot/arrays.js";
import { PINOT_FAMILIES } from "./pinot/index.js";
import { records } from "./records/index.js";
import { searches } from "./searches.js";
import { sketches } from "./sketches.js";
import { texts } from "./text.js";
import { derivedTexts } from "./text-derived.js";
import { times } from "./time.js";
import { timeArithmetic } from "./time-arithmetic.js";
import { timeTexts } from "./time-text.js";
import { urls } from "./urls.js";
import { variants } from "./variant.js";
import { variantShapes } from "./variant-shape.js";
import { windows } from "./window.js";

/** In the order of the reference page. */
export const FAMILIES: readonly Family[] = [
  variants,
  variantShapes,
  arrays,
  maps,
  aggregates,
  statistics,
  sketches,
  eventAggregates,
  windows,
  comparisons,
  conditionals,
  arithmetics,
  mathematics,
  bits,
  texts,
  derivedTexts,
  urls,
  digests,
  patterns,
  searches,
  times,
  timeArithmetic,
  timeTexts,
  geospatial,
];

export { PINOT_FAMILIES };

/** To Pinot, case and underscores do not count in the name of a function. */
export function looseName(name: string): string {
  return name.replaceAll("_", "").toLowerCase();
}

function byName(families: readonly Family[], spell = (name: string) => name): Map<string, FunctionDefinition> {
  return new Map(
    families.flatMap(({ functions }) =>
      functions.flatMap((definition) => definition.names.map((name) => [spell(name), definition])),
    ),
  );
}

const definitions = byName(FAMILIES);
/** Of two with one name the later stays, so these are Pinot's meanings. */
const looseDefinitions = byName([...FAMILIES, ...PINOT_FAMILIES], looseName);
const implementations = new Map(
  [...FAMILIES, ...PINOT_FAMILIES, containers, records].flatMap((family) =>
    Object.entries(family.implementations ?? {}),
  ),
);

/** An aggregate's name may go on with a percentile, and then with MV. */
function looselyNamed(name: string): FunctionDefinition | undefined {
  const known = looseDefinitions.get(name);
  if (known) return known;
  const [, stem, percent, ofElements] = /^(.*?)(\d*)(mv)?$/s.exec(name) ?? [];
  const aggregate = looseDefinitions.get(stem);
  if (!aggregate?.isAggregate || (percent && !aggregate.syntax.includes("(a, percent"))) return undefined;
  const definition: FunctionDefinition = percent
    ? {
        ...aggregate,
        arity: [1, 1],
        bind: ([input], context) => aggregate.bind([input, numberLiteral(percent) as Expr], context),
      }
    : aggregate;
  return ofElements ? overElements(definition) : definition;
}

/** Leaves out the operators, whose syntax shows no call. */
export function callableNames(): string[] {
  return [...definitions, ...byName(PINOT_FAMILIES)]
    .filter(([name, { names, syntax }]) => /^\w/.test(name) && syntax.includes(`${names[0]}(`))
    .map(([name]) => name);
}

/** `name` is in lower case. */
export function definitionOf(name: string, argumentCount: number, dialect?: Dialect): FunctionDefinition {
  const definition = (dialect === "pinot" ? undefined : definitions.get(name)) ?? looselyNamed(looseName(name));
  if (!definition) {
    const hint = hintForForeignName(name) ?? didYouMean(name.replace(/^list_/, "array_"), callableNames());
    throw new VarietalError("UNKNOWN_FUNCTION", `There is no function ${name}`, { hint });
  }
  const [least, most] = definition.arity;
  if (argumentCount < least || argumentCount > most) {
    const reason = `${name} does not take ${argumentCount} argument${argumentCount === 1 ? "" : "s"}`;
    throw invalidQuery(reason, `Write ${definition.syntax}.`);
  }
  return definition;
}

export function implementationOf(name: string): Implementation {
  const implementation = implementations.get(name);
  if (!implementation) throw new TypeError(`No implementation of ${name}`);
  return implementation;
}
