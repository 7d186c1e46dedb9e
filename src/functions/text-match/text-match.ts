import { invalid } from "../../core/errors.js";
import { BOOLEAN, layoutOf, VARCHAR, VARIANT } from "../../core/types.js";
import { toText } from "../../expr/coerce.js";
import { call, type Expr, loosened } from "../../expr/expression.js";
import type { Implementation } from "../../expr/implementation.js";
import { isNullLiteral, literal, textLiteral, textOf } from "../../expr/literals.js";
import { isBoxed } from "../../expr/vectors.js";
import { convertVariants } from "../../formats/variant/convert.js";
import { constantText } from "../arguments.js";
import type { BindContext, Folding } from "../definition.js";
import { byKernel, computing } from "../kernel-call.js";
import { TOUCHING } from "./abi.js";
import { layOutQuery } from "./layout.js";
import { type Analysis, parseTextQuery } from "./query.js";

/** The call's arguments are `searchableText` and a `TextQuery` as JSON. */
export const TEXT_MATCH = "text_match";

/** What a text index declares for the queries of its column. */
export interface TextSettings {
  readonly caseSensitive?: boolean;
  readonly needsAll?: boolean;
  readonly addedStopWords?: readonly string[];
  readonly removedStopWords?: readonly string[];
}

const STOP_WORDS =
  "a an and are as at be but by for if in into is it no not of on or such that the their then than there these they this to was will with those";

/** The text whose words are searched and indexed. */
export function searchableText(input: Expr, caseSensitive = false): Expr {
  const holdsValues = layoutOf(input.type) === layoutOf(VARIANT);
  const text = holdsValues ? call("searchable_text", VARCHAR, [loosened(input)]) : toText(input);
  return caseSensitive ? text : call("fold_case", VARCHAR, [text]);
}

function analysisOf(settings: TextSettings, optionsText: string, context: Folding): Analysis {
  const { addedStopWords = [], removedStopWords = [] } = settings;
  let { caseSensitive = false, needsAll = false } = settings;
  let phraseSlop = 0;
  for (const option of optionsText.split(",").filter((each) => each.trim())) {
    const [key, value] = option.split("=").map((part) => part.trim().toLowerCase());
    if (key === "defaultoperator" && /^(and|or)$/.test(value)) needsAll = value === "and";
    else if (key === "casesensitive" && /^(true|false)$/.test(value)) caseSensitive = value === "true";
    else if (key === "phraseslop" && /^\d{1,3}$/.test(value)) phraseSlop = Number(value);
    else if (key !== "allowleadingwildcard" && !(key === "parser" && value === "classic")) {
      const hint = "The options are defaultOperator=AND or OR, caseSensitive=true or false, and phraseSlop=n.";
      throw invalid(`text_match does not take the option ${option.trim()}`, hint);
    }
  }
  const folded = (text: string): Expr => searchableText(textLiteral(text), caseSensitive);
  const fold = (text: string): string => textOf(context.fold(folded(text))) ?? "";
  const split = (text: string): string[][] => {
    const listed = textOf(context.fold(call("list_words", VARCHAR, [folded(text)])));
    return listed ? listed.split(" ").map((words) => words.split(String.fromCharCode(TOUCHING))) : [];
  };
  const stopWords = new Set([...STOP_WORDS.split(" "), ...addedStopWords.map(fold)]);
  for (const word of removedStopWords) stopWords.delete(fold(word));
  return { caseSensitive, needsAll, phraseSlop, stopWords, fold, split };
}

export function bindTextMatch([input, query, options]: readonly Expr[], context: BindContext): Expr {
  if (isNullLiteral(query)) return literal(BOOLEAN, null);
  const optionsText = options ? constantText(options, "The options of text_match") : "";
  const analysis = analysisOf(context.textSettingsOf?.(input) ?? {}, optionsText, context);
  const parsed = parseTextQuery(constantText(query, "The query of text_match"), analysis);
  const text = searchableText(input, analysis.caseSensitive);
  return call(TEXT_MATCH, BOOLEAN, [text, textLiteral(JSON.stringify(parsed))]);
}

const printValues = byKernel("variantSearchableText");

export const TEXT_MATCHING: Readonly<Record<string, Implementation>> = {
  [TEXT_MATCH]: computing((call, address) => {
    const query = call.once((arena) => layOutQuery(arena, JSON.parse(constantText(call.expr.args[1], ""))));
    call.kernels.textMatch(address, query);
  }),
  list_words: byKernel("textListWords"),
  searchable_text: {
    takesUnboxed: true,
    run(call) {
      const [input] = call.args;
      if (input.type.kind === "VARCHAR") return input;
      return isBoxed(input) ? printValues.run(call) : convertVariants(call.arena, input, VARCHAR);
    },
  },
};
