// JSON_MATCH's filter becomes ordinary expressions over paths, so shredding, the cache and indexes all serve it.

import { VarietalError } from "../core/errors.js";
import { BOOLEAN, VARCHAR, VARIANT } from "../core/types.js";
import { flat } from "../core/vector.js";
import { cast } from "../expr/coerce.js";
import { call, type Expr, logical, path, summarize } from "../expr/expression.js";
import type { Implementation } from "../expr/implementation.js";
import { literal, numberLiteral, textLiteral, textOf } from "../expr/literals.js";
import { arrayType, lambda } from "../expr/nested.js";
import { isBoxed } from "../expr/vectors.js";
import { ARRAY_END, isPath, parsePath, type Selector } from "../formats/variant/path-syntax.js";
import { constantText } from "./arguments.js";
import { compare, isComparison, isPresent, not } from "./comparison.js";
import type { BindContext } from "./definition.js";
import { invalidQuery } from "./definition.js";
import { byKernel } from "./kernel-call.js";
import { malformed } from "./text-match/query.js";

/** Makes NULL false. */
export const IS_TRUE = "is_true";
/** Makes arrays and objects NULL. */
export const SCALAR_ONLY = "scalar_only";

type Filter =
  | { readonly kind: "and" | "or"; readonly parts: readonly Filter[] }
  /** True if the path leads to no scalar in any element. */
  | { readonly kind: "absent"; readonly steps: readonly Selector[] }
  | { readonly kind: "test"; readonly steps: readonly Selector[]; test(scalar: Expr): Expr };

const MAX_DEPTH = 100;
const MAX_COMPILED_SIZE = 20_000;
const TOKEN =
  /\s*("(?:[^"]|"")*"|'(?:[^']|'')*'|[-+]?\.?\d[\d.]*(?:e[-+]?\d+)?|[\p{L}_$][\p{L}\p{N}_$.[\]*]*|<[=>]|[>!]=|\S|$)/iuy;

const isTrue = (input: Expr): Expr => call(IS_TRUE, BOOLEAN, [input]);
function parseFilter(text: string, context: BindContext): Filter {
  let [token, start, end] = ["", 0, 0];

  function refuse(problem: string, at = start): never {
    const hint = `A filter looks like "$.items[*].sku" = 'a' AND "$.paid" IS NOT NULL. In SQL text, write each ' twice.`;
    throw malformed("JSON filter", text, at, problem, hint);
  }

  function next(): string {
    const taken = token;
    TOKEN.lastIndex = end;
    token = TOKEN.exec(text)?.[1] ?? "";
    [start, end] = [TOKEN.lastIndex - token.length, TOKEN.lastIndex];
    return taken;
  }

  const accept = (word: string): boolean => token.toUpperCase() === word && Boolean(next());
  const expect = (word: string): unknown => accept(word) || refuse(`${word} is missing`);

  function unquoted(quote: string): string | undefined {
    if (token === quote) refuse(`this ${quote} is not closed`);
    return token[0] === quote ? token.slice(1, -1).replaceAll(quote + quote, quote) : undefined;
  }

  /** Takes the token, from which `read` makes something. */
  function reading<T>(read: () => T): T {
    try {
      const result = read();
      next();
      return result;
    } catch (error) {
      if (error instanceof VarietalError) refuse(error.reason);
      throw error;
    }
  }

  function steps(): Selector[] {
    const written = unquoted('"') ?? (/^[\p{L}_$]/u.test(token) ? token : refuse("a path is missing"));
    const selectors = reading(() => parsePath(written));
    if (selectors.some((step) => typeof step === "object" && (step.from > 0 || step.to < ARRAY_END)))
      refuse("the path before this has a range other than [*]");
    return selectors;
  }

  function constant(): Expr {
    const written = unquoted("'") ?? /^(true|false)$/.exec(token.toLowerCase())?.[0];
    const value = written === undefined ? numberLiteral(token) : literal(VARCHAR, written);
    if (!value) refuse("a number or 'text' is missing");
    next();
    return value;
  }

  /** Text is compared as text, even if it spells a time. */
  const subject = (scalar: Expr, value: Expr): Expr => (textOf(value) === undefined ? scalar : cast(scalar, VARCHAR));
  const isAmong = (scalar: Expr, list: readonly Expr[]): Expr => {
    const groups = [true, false].map((isText) => list.filter((value) => (value.type.kind === "VARCHAR") === isText));
    const tests = groups.filter((group) => group.length > 0);
    return logical(
      "or",
      tests.map((group) => context.apply("in", [subject(scalar, group[0]), ...group])),
    );
  };

  function comparison(): (scalar: Expr) => Expr {
    const differs = accept("<>") || accept("!=");
    const operator = token;
    if (!differs && isComparison(operator)) {
      next();
      const value = constant();
      return (scalar) => compare(operator, subject(scalar, value), value, context);
    }
    if (!differs && accept("BETWEEN")) {
      const [low, , high] = [constant(), expect("AND"), constant()];
      return (scalar) =>
        logical("and", [
          compare(">=", subject(scalar, low), low, context),
          compare("<=", subject(scalar, high), high, context),
        ]);
    }
    const isNegated = differs || accept("NOT");
    if (!differs && !(accept("IN") && expect("("))) refuse("a comparison is missing");
    const list = [constant()];
    while (!differs && accept(",")) list.push(constant());
    if (!differs) expect(")");
    return (scalar) =>
      isNegated ? logical("and", [isPresent(scalar), not(isTrue(isAmong(scalar, list)))]) : isAmong(scalar, list);
  }

  function atom(depth: number): Filter {
    if (token === "(") {
      if (depth === MAX_DEPTH) refuse("it is nested too deeply");
      next();
      return [chain("or", depth + 1), expect(")")][0] as Filter;
    }
    if (token.toUpperCase() === "NOT") refuse("NOT belongs before json_match, and not in it");
    if (accept("REGEXP_LIKE")) {
      const [, target] = [expect("("), steps(), expect(",")];
      const source = unquoted("'") ?? refuse("a 'pattern' is missing");
      const matches = (input: Expr, pattern: string): Expr => context.apply("regexp", [input, textLiteral(pattern)]);
      reading(() => matches(textLiteral(""), source));
      expect(")");
      return { kind: "test", steps: target, test: (scalar) => matches(scalar, `^(?:${source})$`) };
    }
    const target = steps();
    if (!accept("IS")) return { kind: "test", steps: target, test: comparison() };
    const isNegated = accept("NOT");
    expect("NULL");
    return isNegated ? { kind: "test", steps: target, test: isPresent } : { kind: "absent", steps: target };
  }

  function chain(kind: "and" | "or", depth: number): Filter {
    const parts: Filter[] = [];
    do parts.push(kind === "or" ? chain("and", depth) : atom(depth));
    while (accept(kind.toUpperCase()));
    return parts.length === 1 ? parts[0] : { kind, parts };
  }

  next();
  const filter = chain("or", 0);
  return token ? refuse(`${token} cannot stand here`) : filter;
}

/** What the `[*]`s that are settled stand for, by the steps before them as JSON. */
type Elements = ReadonlyMap<string, Expr>;

/** How far a path leads before its first `[*]` that is not settled, the name of that, and the steps after it. */
interface Reach {
  readonly value: Expr;
  readonly array?: string;
  readonly rest: readonly Selector[];
}

function follow(root: Expr, steps: readonly Selector[], elements: Elements): Reach {
  let [value, from] = [root, 0];
  for (const [index, step] of steps.entries()) {
    if (typeof step !== "object") continue;
    const array = JSON.stringify(steps.slice(0, index));
    const element = elements.get(array);
    if (!element)
      return { value: path(value, steps.slice(from, index), false, VARIANT), array, rest: steps.slice(index + 1) };
    [value, from] = [element, index + 1];
  }
  return { value: path(value, steps.slice(from), false, VARIANT), rest: [] };
}

/** All the tests under an AND that pass through one array must hold for the same element. */
function compile(root: Expr, filter: Filter, elements: Elements): Expr {
  const leavesOf = (part: Filter): Reach[] => {
    if (part.kind === "absent") return [{ value: root, rest: [] }];
    return part.kind === "test" ? [follow(root, part.steps, elements)] : part.parts.flatMap(leavesOf);
  };
  const arraysOf = (part: Filter): Reach[] => leavesOf(part).filter(({ array }) => array);
  const captured = [root, ...elements.values()];
  const over = ({ value, array = "" }: Reach, inner: Filter): Expr => {
    const given = (element: Expr): Expr => compile(root, inner, new Map([...elements, [array, element]]));
    const any = lambda("some", [value], captured, given, BOOLEAN);
    if (summarize(any).size > MAX_COMPILED_SIZE) throw invalidQuery("The JSON filter ties too many arrays together");
    // With values from outside the array, it may hold though there are no elements.
    const usesOthers = leavesOf(inner).some((leaf) => leaf.array !== array);
    return usesOthers ? logical("or", [any, given(literal(VARIANT, null))]) : any;
  };
  if (filter.kind === "absent")
    return not(isTrue(compile(root, { kind: "test", steps: filter.steps, test: isPresent }, new Map())));
  if (filter.kind === "test") {
    const found = follow(root, filter.steps, elements);
    const test = (value: Expr): Expr => filter.test(call(SCALAR_ONLY, VARIANT, [value]));
    if (!found.array) return test(found.value);
    if (!isPath(found.rest) || found.rest.length === 0) return over(found, filter);
    // In this form, the cache keeps that path of the elements.
    const values = lambda("map", [found.value], captured, (each) => path(each, found.rest, false, VARIANT), arrayType);
    return lambda("some", [values], captured, test, BOOLEAN);
  }
  const uses = filter.kind === "and" ? filter.parts.map(arraysOf) : [];
  const usersOf = (wanted?: string): Filter[] =>
    filter.parts.filter((_, index) => uses[index].some(({ array }) => array === wanted));
  const tied = uses.flat().filter(({ array }) => usersOf(array).length > 1);
  if (tied.length === 0)
    return logical(
      filter.kind,
      filter.parts.map((part) => compile(root, part, elements)),
    );
  // A part that is tied to two arrays draws the users of both inside.
  const inside = new Set(usersOf(tied[0].array));
  for (const part of inside)
    for (const { array } of arraysOf(part)) for (const user of usersOf(array)) inside.add(user);
  const others = filter.parts.filter((part) => !inside.has(part));
  const rest = others.length > 0 ? [compile(root, { kind: "and", parts: others }, elements)] : [];
  return logical("and", [...rest, over(tied[0], { kind: "and", parts: [...inside] })]);
}

export function bindJsonMatch([input, filter]: readonly Expr[], context: BindContext): Expr {
  const root = context.apply("json_query", [input, textLiteral("$")]);
  return isTrue(compile(root, parseFilter(constantText(filter, "The filter of json_match"), context), new Map()));
}

const dropContainers = byKernel("variantScalars");

export const JSON_MATCHING: Readonly<Record<string, Implementation>> = {
  [IS_TRUE]: { handlesNulls: true, run: ({ args: [{ data }], length }) => flat(BOOLEAN, length, data) },
  [SCALAR_ONLY]: {
    takesUnboxed: true,
    run: (call) => (isBoxed(call.args[0]) ? dropContainers.run(call) : call.args[0]),
  },
};
