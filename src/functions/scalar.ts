// Short ways to write a definition. The bundles leave out what is passed as `summary` or `example`.

import { textLiteral } from "../expr/literals.js";
import { ANY_NUMBER, type Bind, type FunctionDefinition } from "./definition.js";

/** An expression and its result. */
export type ShortExample = readonly [sql: string, result: unknown];

/** The bracketed clauses of a syntax, such as `[ORDER BY …]`, which are no arguments. */
const CLAUSES = /\[[A-Z].*?]/g;

/**
 * A function with one example. Its name and arity are read from its syntax: `f(a, b [, c])` takes two or three
 * arguments, and `f(a, …)` one or more.
 */
export function scalar(
  syntax: string,
  summary: string,
  example: ShortExample,
  bind: Bind,
  aliases: readonly string[] = [],
): FunctionDefinition {
  const [name, parameters] = syntax.replace(CLAUSES, "").split(/[()]/);
  const countIn = (text: string): number => text.match(/\w+/g)?.length ?? 0;
  return {
    names: [name, ...aliases],
    syntax,
    summary,
    examples: [{ sql: example[0], result: example[1] }],
    arity: [countIn(parameters.split("[")[0]), parameters.includes("…") ? ANY_NUMBER : countIn(parameters)],
    bind,
  };
}

export function aggregation(
  syntax: string,
  summary: string,
  example: ShortExample,
  bind: Bind,
  aliases?: readonly string[],
): FunctionDefinition {
  return { ...scalar(syntax, summary, example, bind, aliases), isAggregate: true };
}

/** A function that stands for the expression `body`, over the names in its syntax. `defaults` are texts for the optional ones. */
export function macro(
  syntax: string,
  summary: string,
  example: ShortExample,
  body: string,
  { aliases = [], defaults = [] }: { aliases?: readonly string[]; defaults?: readonly string[] } = {},
): FunctionDefinition {
  const names = syntax.split("(")[1].match(/\w+/g) ?? [];
  const bind: Bind = (args, { expand }) => {
    const valueAt = (index: number) => args[index] ?? textLiteral(defaults[index - names.length + defaults.length]);
    return expand(body, Object.fromEntries(names.map((name, index) => [name, valueAt(index)])));
  };
  return scalar(syntax, summary, example, bind, aliases);
}

/** Binds as another function does. */
export function sameAs(name: string): Bind {
  return (args, { apply }) => apply(name, args);
}
