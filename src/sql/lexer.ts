import { VarietalError } from "../core/errors.js";
import { placeOf, type Span } from "./place.js";

export const DIALECTS = ["starrocks", "pinot"] as const;
export type Dialect = (typeof DIALECTS)[number];

export type TokenKind = "word" | "quotedName" | "string" | "binary" | "number" | "parameter" | "symbol" | "end";

export interface Token extends Span {
  readonly kind: TokenKind;
  /** With quotes removed and escapes resolved. A parameter's is its name, or empty for `?`. */
  readonly text: string;
  /** A word in upper case, or a symbol; otherwise empty, so that quoted text never matches the grammar. */
  readonly keyword: string;
}

const MAX_LENGTH = 16 << 20;

const BLANKS = /\s+|--[^\n\r]*/y;
const NAMES = { WORD: /[\p{L}_$][\p{L}\p{M}\p{N}_$]*/uy, KEY: /[\p{L}\p{M}\p{N}_$]+/uy };
/** The same for ASCII. Compiling those would take a sixth of a first query's time. */
const ASCII_NAMES = { WORD: /[A-Za-z_$][\w$]*/y, KEY: /[\w$]+/y };
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const BINARY = /[xX]'(?:[0-9a-fA-F]{2})*'/y;
const SYMBOL = /<=>|->>|->|=>|<=|>=|<>|!=|==|\|\||&&|::|[-+*/%(),.;<>=![\]{}&|^~:]/y;

/** `\%` and `\_` keep their backslash, for LIKE. */
const ESCAPES: Readonly<Record<string, string>> = {
  0: "\0",
  b: "\b",
  n: "\n",
  r: "\r",
  t: "\t",
  Z: "\x1a",
  "%": "\\%",
  _: "\\_",
};

/** In Pinot's dialect double quotes make a name, and a backslash escapes nothing. */
export function tokenize(sql: string, dialect?: Dialect): Token[] {
  if (sql.length > MAX_LENGTH) {
    throw new VarietalError("INVALID_QUERY", "The SQL is longer than 16 MB", {
      hint: "Pass data with db.load or db.insert.",
    });
  }
  const { WORD, KEY } = /[\x80-\uffff]/.test(sql) ? NAMES : ASCII_NAMES;
  const tokens: Token[] = [];
  let at = 0;
  let openBraces = 0;

  const match = (pattern: RegExp, from = at): string | undefined => {
    pattern.lastIndex = from;
    return pattern.test(sql) ? sql.slice(from, pattern.lastIndex) : undefined;
  };
  const token = (kind: TokenKind, text: string, end: number, keyword = ""): Token => ({
    kind,
    text,
    keyword,
    start: at,
    end,
  });
  const refuse = (reason: string): never => {
    throw new VarietalError("SYNTAX_ERROR", reason, placeOf(sql, { start: at, end: at + 1 }));
  };

  const readQuoted = (quote: string): Token => {
    const isName = quote === "`" || (quote === '"' && dialect === "pinot");
    let text = "";
    let from = at + 1;
    for (let i = from; i < sql.length; i++) {
      const escapes = sql[i] === "\\" && !isName && dialect !== "pinot" && i + 1 < sql.length;
      if (!escapes && sql[i] !== quote) continue;
      text += sql.slice(from, i);
      if (!escapes && sql[i + 1] !== quote) {
        return token(isName ? "quotedName" : "string", text, i + 1);
      }
      const next = sql[++i];
      text += escapes ? (ESCAPES[next] ?? next) : quote;
      from = i + 1;
    }
    return refuse(`This ${isName ? "name" : "string"} has no closing ${quote}`);
  };

  const readBare = (): Token => {
    const previous = tokens.at(-1);
    const touches = previous?.end === at;
    const endsValue = touches && (previous.kind !== "symbol" || previous.keyword === ")" || previous.keyword === "]");
    // After a dot comes a key, which may start with a digit.
    const word = match(touches && previous.keyword === "." ? KEY : WORD);
    const binary = word?.length === 1 ? match(BINARY) : undefined;
    if (binary) return token("binary", binary.slice(2, -1), at + binary.length);
    if (word) return token("word", word, at + word.length, word.toUpperCase());
    const number = endsValue && sql[at] === "." ? undefined : match(NUMBER);
    if (number) {
      if (match(WORD, at + number.length)) refuse("A name that starts with a digit needs backticks");
      return token("number", number, at + number.length);
    }
    // In `map{key:value}` the colon starts no parameter.
    const name = sql[at] === ":" && !(endsValue && openBraces > 0) ? match(WORD, at + 1) : undefined;
    if (name || sql[at] === "?") return token("parameter", name ?? "", at + 1 + (name?.length ?? 0));
    const symbol = match(SYMBOL) ?? refuse(`Unexpected character ${JSON.stringify([...sql.slice(at, at + 2)][0])}`);
    openBraces += Number(symbol === "{") - Number(symbol === "}");
    return token("symbol", symbol, at + symbol.length, symbol === "&&" ? "AND" : symbol);
  };

  while (at < sql.length) {
    const blanks = match(BLANKS);
    if (blanks) {
      at += blanks.length;
    } else if (sql.startsWith("/*", at)) {
      const close = sql.indexOf("*/", at + 2);
      at = close >= 0 ? close + 2 : refuse("This comment has no closing */");
    } else {
      const next = "'\"`".includes(sql[at]) ? readQuoted(sql[at]) : readBare();
      tokens.push(next);
      at = next.end;
    }
  }
  tokens.push(token("end", "", at));
  return tokens;
}
