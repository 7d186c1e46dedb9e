import { type ErrorCode, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import { foreignSyntaxAt } from "./foreign-syntax.js";
import { type Dialect, type Token, tokenize } from "./lexer.js";
import { placeOf, type Span } from "./place.js";
import type { Subquery } from "./syntax.js";

export const MAX_DEPTH = 1000;
export const TOO_DEEP = `The SQL is nested more than ${MAX_DEPTH} levels deep`;

export const QUERY_STARTS = ["SELECT", "WITH", "VALUES"];
/** What can follow a query in parentheses, within a larger one. */
const QUERY_SEQUELS = [")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET"];

/** Words that end an expression or a table, and so cannot be a bare name or alias. Any word may follow a dot. */
const RESERVED = new Set(
  `ALL AND AS ASC BETWEEN BY CASE CROSS DESC DISTINCT DIV ELSE EXCEPT FALSE FROM FULL GROUP HAVING ILIKE IN INNER INTERSECT
  IS JOIN LEFT LIKE LIMIT NATURAL NOT NULL ON OR ORDER OUTER OVER QUALIFY REGEXP RIGHT RLIKE SELECT THEN TRUE UNION USING WHEN WHERE
  WITH`.split(/\s+/),
);

/** Walks the tokens of one SQL text for the parsers, and words their errors. */
export class Cursor {
  positionalCount = 0;
  /** Gathers the subqueries in the expressions of the query that is being parsed. */
  subqueries: (Subquery & Span)[] = [];
  readonly #tokens: Token[];
  #index = 0;
  #depth = 0;

  readonly isPinot: boolean;

  constructor(
    readonly sql: string,
    dialect?: Dialect,
  ) {
    this.isPinot = dialect === "pinot";
    this.#tokens = tokenize(sql, dialect);
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#index + ahead, this.#tokens.length - 1)];
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== "end") this.#index++;
    return token;
  }

  /** From `start` to the end of the last token taken. */
  spanFrom(start: number): Span {
    return { start, end: this.#tokens[this.#index - 1].end };
  }

  /** Whether these keywords or symbols come next, in order. */
  sees(...keywords: string[]): boolean {
    return keywords.every((keyword, ahead) => this.peek(ahead).keyword === keyword);
  }

  accept(...keywords: string[]): boolean {
    if (!this.sees(...keywords)) return false;
    this.#index += keywords.length;
    return true;
  }

  /** Takes whichever of the keywords comes next. */
  acceptAny<T extends string>(...keywords: T[]): T | undefined {
    return keywords.find((keyword) => this.accept(keyword));
  }

  expect(...keywords: string[]): void {
    for (const keyword of keywords) if (!this.accept(keyword)) this.expected(keyword, [keyword]);
  }

  /** Tells `((SELECT …) UNION …)` from `((SELECT …) + 1)` and `((SELECT …) t JOIN …)`. */
  seesParenthesizedQuery(skipped = 0): boolean {
    let opened = 0;
    while (opened < MAX_DEPTH && this.peek(skipped + opened).keyword === "(") opened++;
    const [first, second] = [0, 1].map((ahead) => this.peek(skipped + opened + ahead).keyword);
    if (opened === 0 || !QUERY_STARTS.includes(first) || (first === "VALUES" && second !== "(")) return false;
    for (let ahead = skipped + opened, depth = opened; opened > 1 && this.peek(ahead).kind !== "end"; ahead++) {
      const { keyword } = this.peek(ahead);
      depth += Number(keyword === "(") - Number(keyword === ")");
      if (depth >= opened) continue;
      if (!QUERY_SEQUELS.includes(this.peek(ahead + 1).keyword)) return false;
      opened = depth;
    }
    return true;
  }

  /** Whether the word stands directly within the parentheses that open `skipped` tokens on, before any other comma. */
  seesWithin(word: string, skipped = 0): boolean {
    for (let ahead = skipped + 1, depth = 1; depth > 0 && this.peek(ahead).kind !== "end"; ahead++) {
      const { keyword } = this.peek(ahead);
      if (depth === 1 && (keyword === word || keyword === ",")) return keyword === word;
      depth += Number(keyword === "(") - Number(keyword === ")");
    }
    return false;
  }

  seesName(ahead = 0): boolean {
    const { kind, keyword } = this.peek(ahead);
    if (this.isPinot && keyword === "OPTION" && this.peek(ahead + 1).keyword === "(") return false;
    return kind === "quotedName" || (kind === "word" && !RESERVED.has(keyword));
  }

  name(what: string): string {
    return this.seesName() ? this.next().text : this.expected(what);
  }

  /** As `name`, where a reserved word cannot be mistaken: after a dot, say. */
  anyName(what: string): string {
    return this.peek().kind === "word" ? this.next().text : this.name(what);
  }

  text(what: string): string {
    return this.peek().kind === "string" ? this.next().text : this.expected(what);
  }

  nameOrText(what: string): string {
    return this.seesName() ? this.next().text : this.text(what);
  }

  commaSeparated<T>(parseItem: () => T): T[] {
    const items = [parseItem()];
    while (this.accept(",")) items.push(parseItem());
    return items;
  }

  parenthesized<T>(parseInside: () => T): T {
    this.expect("(");
    const inside = parseInside();
    this.expect(")");
    return inside;
  }

  /** One item or more, in parentheses. */
  list<T>(parseItem: () => T): T[] {
    return this.parenthesized(() => this.commaSeparated(parseItem));
  }

  /** Adds the subqueries that `parse` meets to `subqueries`, and not to those of the query around it. */
  gathering<T>(subqueries: Cursor["subqueries"], parse: () => T): T {
    const outer = this.subqueries;
    this.subqueries = subqueries;
    const parsed = parse();
    this.subqueries = outer;
    return parsed;
  }

  /** Counts a level of nesting, so that the stack cannot overflow. Returns the depth to `leave` to. */
  enter(): number {
    if (this.#depth >= MAX_DEPTH) this.fail("INVALID_QUERY", TOO_DEEP);
    return this.#depth++;
  }

  leave(depth: number): void {
    this.#depth = depth;
  }

  /** Fails at the next token. A misspelt keyword often passes for an alias, so the token before is a suspect too. */
  expected(what: string, keywords: Iterable<string> = RESERVED): never {
    const foreign = foreignSyntaxAt(this.#tokens, this.#index);
    if (foreign) this.unsupported(foreign.name, foreign.hint);
    const token = this.peek();
    const found = token.kind === "end" ? "the end of the SQL" : this.sql.slice(token.start, token.end).slice(0, 40);
    const hints = [token, this.#tokens[this.#index - 1]]
      .filter((suspect) => suspect?.kind === "word" && suspect.text.length > 2 && !RESERVED.has(suspect.keyword))
      .map((suspect) => didYouMean(suspect.text, keywords));
    const reserved = RESERVED.has(token.keyword) ? `To use ${found} as a name, put it in backticks.` : undefined;
    return this.fail("SYNTAX_ERROR", `Expected ${what} but found ${found}`, hints.find(Boolean) ?? reserved);
  }

  /** Refuses, by name, SQL that other engines take. */
  unsupported(what: string, hint?: string): never {
    return this.fail("UNSUPPORTED", `${what} is not supported`, hint);
  }

  fail(code: ErrorCode, reason: string, hint?: string): never {
    throw new VarietalError(code, reason, { ...placeOf(this.sql, this.peek()), hint });
  }
}
