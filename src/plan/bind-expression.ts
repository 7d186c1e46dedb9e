// Resolves the names in an expression and gives it a type.

import { invalid, notSupported } from "../core/errors.js";
import { type SqlType, typeName, VARBINARY } from "../core/types.js";
import { cast, mismatch, toBoolean } from "../expr/coerce.js";
import { type Expr, logical } from "../expr/expression.js";
import { FALSE, isNullLiteral, literal, NULL_LITERAL, numberLiteral, TRUE, textLiteral } from "../expr/literals.js";
import { withRepeatsShared } from "../expr/nested.js";
import { isNested } from "../expr/type-rules.js";
import { type BindContext, invalidQuery } from "../functions/definition.js";
import { pinotCast } from "../functions/pinot/operators.js";
import { definitionOf } from "../functions/registry.js";
import { parseJson } from "../functions/variant.js";
import { MAX_DEPTH, TOO_DEEP } from "../sql/cursor.js";
import { type Dialect, tokenize } from "../sql/lexer.js";
import { parseExpressionText } from "../sql/parse.js";
import { placed, type Span } from "../sql/place.js";
import type { Expression, Subquery } from "../sql/syntax.js";
import { member, subscript } from "./bind-access.js";
import { bindCall, compareRows, notHere } from "./bind-call.js";
import type { Clause, ExpressionContext } from "./clause.js";
import { anyElement, testOfElements } from "./multi-value.js";
import { parameterExpr, parameterValue } from "./parameters.js";
import { resolveName } from "./resolve-name.js";
import { findNamed, Scope } from "./scope.js";
import { textSettingsOf } from "./searches/words.js";

/** The bodies of the functions that are written in SQL, once parsed. */
const EXPANSIONS = new Map<string, Expression>();

/** The subject and the two bounds, if these are the halves of a BETWEEN. */
function betweenParts([low, high]: readonly Expression[]): Expression[] | undefined {
  const isBetween = low.kind === "call" && high.kind === "call" && low.name === ">=" && low.args[0] === high.args[0];
  return isBetween ? [...low.args, high.args[1]] : undefined;
}

export class ExpressionBinder {
  /** The parser shares a node between the halves of BETWEEN and the branches of CASE. */
  readonly #bound = new Map<Expression, Expr>();
  #depth = 0;

  constructor(
    readonly statement: ExpressionContext,
    readonly clause: Clause,
  ) {}

  /** `convert` is applied to the result, and its failures are placed like the expression's own. */
  bind(node: Expression, convert?: (expr: Expr) => Expr): Expr {
    try {
      // The parser cannot tell how deep an operand lies, since the operators above it may still be to come.
      if (++this.#depth > MAX_DEPTH) throw invalidQuery(TOO_DEEP);
      // Operands that are bound from here take the least stack.
      if (!this.#bound.has(node)) for (const operand of this.#plainOperands(node)) this.bind(operand);
      const expr = this.#bound.get(node) ?? this.#shared(node, this.statement.fold(this.#bindNode(node)));
      this.#bound.set(node, expr);
      return convert ? this.statement.fold(convert(expr)) : expr;
    } catch (error) {
      throw this.clause.isExpansion ? error : placed(error, this.statement.sql, node);
    } finally {
      this.#depth--;
    }
  }

  bindAll(nodes: readonly Expression[]): Expr[] {
    return nodes.map((node) => this.bind(node));
  }

  /** Those that mean the same wherever in this clause they stand. */
  #plainOperands(node: Expression): readonly Expression[] {
    if (node.kind !== "call" || node.over || node.name.startsWith("grouping")) return [];
    if (node.args.some(({ kind }) => kind === "lambda" || kind === "interval" || kind === "row")) return [];
    return definitionOf(node.name, node.args.length, this.statement.dialect).isAggregate ? [] : node.args;
  }

  /** AND and OR stay on top, where the planner looks for them. */
  #shared(node: Expression, expr: Expr): Expr {
    return (node.kind === "and" && !betweenParts(node.parts)) || node.kind === "or" ? expr : withRepeatsShared(expr);
  }

  #bindNode(node: Expression): Expr {
    switch (node.kind) {
      case "null":
        return NULL_LITERAL;
      case "boolean":
        return node.value ? TRUE : FALSE;
      case "number":
        return numberLiteral(node.text) as Expr;
      case "string":
        return textLiteral(node.text);
      case "binary":
        return literal(VARBINARY, node.hex);
      case "typedString":
        return this.#typedString(node.text, node.type);
      case "parameter":
        return parameterExpr(parameterValue(this.statement.parameters, node.key));
      case "name":
        return resolveName(this.statement, this.clause, node.parts);
      case "member":
        return member(this.bind(node.input), node.key);
      case "subscript":
        return subscript(this.bind(node.input), this.bind(node.index), this.statement);
      case "call":
        return bindCall(this, node);
      case "subquery":
        return this.#subquery(node);
      case "and":
      case "or":
        return (
          this.#betweenOfElements(node.parts) ??
          logical(
            node.kind,
            node.parts.map((part) => this.bind(part, toBoolean)),
          )
        );
      case "row":
        return this.apply("row", this.bindAll(node.parts));
      case "in": {
        if (node.input.kind === "row")
          return logical(
            "or",
            node.list.map((item) => compareRows(this, "=", node.input, item)),
          );
        const [input, list] = [this.bind(node.input), node.list.flatMap((item) => this.#listItems(item))];
        return list.length > 0 ? this.applyAsWritten("in", [input, ...list]) : FALSE;
      }
      case "cast": {
        const input = this.bind(node.input);
        if (input.type.kind === "VARCHAR" && (node.type.kind === "JSON" || isNested(node.type)))
          return cast(parseJson(input), node.type);
        return (this.statement.dialect === "pinot" ? pinotCast : cast)(input, node.type);
      }
      case "case": {
        const args = node.branches.flatMap(({ when, result }) => [this.bind(when, toBoolean), this.bind(result)]);
        return this.apply("case", [...args, node.otherwise ? this.bind(node.otherwise) : NULL_LITERAL]);
      }
      case "lambda":
        throw invalidQuery("A function takes only one lambda");
      case "interval":
        throw mismatch("An INTERVAL can only be added to a time or taken from one");
    }
  }

  #subquery(node: Subquery & Span): Expr {
    const { name, subqueries } = this.clause;
    if (!subqueries) throw notSupported(`A subquery in ${name}`);
    this.#refuseLambdaParameters(node);
    const { lookup, operand } = node;
    if (lookup) return subqueries.lookUp(node, this.bindAll(lookup.keys));
    return subqueries.bind(node, this.bindAll(operand?.kind === "row" ? operand.parts : operand ? [operand] : []));
  }

  /** A subquery is computed once a row, and must not take a parameter's name for something else. */
  #refuseLambdaParameters({ start, end }: Expression): void {
    const parameters = this.clause.lambdaParameters?.flat() ?? [];
    if (parameters.length === 0) return;
    const tokens = tokenize(this.statement.sql.slice(start, end), this.statement.dialect);
    if (
      tokens.some(
        ({ kind, text }, at) => kind !== "string" && tokens[at - 1]?.keyword !== "." && findNamed(parameters, text),
      )
    )
      throw notSupported("A subquery that uses a lambda's parameter");
  }

  /** One element must pass both halves of BETWEEN. */
  #betweenOfElements(halves: readonly Expression[]): Expr | undefined {
    const args = this.bindAll(betweenParts(halves) ?? []);
    return anyElement(args, 0, ([element, least, most]) =>
      logical("and", [this.applyAsWritten(">=", [element, least]), this.applyAsWritten("<=", [element, most])]),
    );
  }

  #typedString(text: string, type: SqlType): Expr {
    const value = this.statement.fold(cast(textLiteral(text), type));
    if (isNullLiteral(value)) throw invalid(`The text ${JSON.stringify(text)} is not a ${typeName(type)}`);
    return value;
  }

  #listItems(item: Expression): Expr[] {
    const value = item.kind === "parameter" ? parameterValue(this.statement.parameters, item.key) : undefined;
    return Array.isArray(value)
      ? Array.from(value, (element) => this.statement.fold(parameterExpr(element)))
      : [this.bind(item)];
  }

  /** A call that the SQL spells out has the meaning of its dialect. Those that the binder makes have StarRocks'. */
  applyAsWritten(name: string, args: readonly Expr[], context?: Partial<BindContext>): Expr {
    return this.apply(name, args, context, this.statement.dialect);
  }

  apply(name: string, args: readonly Expr[], context?: Partial<BindContext>, dialect?: Dialect): Expr {
    const ofElements = testOfElements(name, args, (test, scalars) => this.apply(test, scalars, context, dialect));
    return ofElements ?? definitionOf(name, args.length, dialect).bind(args, this.context(context));
  }

  /** What a function is bound in. */
  context(context?: Partial<BindContext>): BindContext {
    const { now, fold } = this.statement;
    const apply: BindContext["apply"] = (inner, innerArgs, changed) =>
      this.apply(inner, innerArgs, context?.aggregate && { ...context, ...changed });
    const expand: BindContext["expand"] = (sql, values) => this.#expand(sql, values, context?.aggregate);
    const plain = { expand, distinct: false, now, fold, apply, filtered: notHere, aggregate: notHere, over: notHere };
    const settingsOf = (input: Expr) => textSettingsOf(this.statement.scanned, input);
    return { ...plain, textSettingsOf: settingsOf, perRow: this.clause.subqueries?.perRow, ...context };
  }

  #expand(sql: string, values: Readonly<Record<string, Expr>>, aggregate?: BindContext["aggregate"]): Expr {
    const lambdaParameters = [Object.entries(values).map(([name, expr]) => ({ name, expr }))];
    const clause = { name: "a function", scope: new Scope([]), lambdaParameters, aggregate, isExpansion: true };
    const { parameters, now, keys, scanned, fold } = this.statement;
    const body = EXPANSIONS.get(sql) ?? parseExpressionText(sql, "starrocks");
    EXPANSIONS.set(sql, body);
    return new ExpressionBinder({ sql, parameters, now, keys, scanned, fold }, clause).bind(body);
  }
}

/** For a clause that has no columns. */
export function constantBinder(statement: ExpressionContext, name: string): ExpressionBinder {
  return new ExpressionBinder(statement, { name, scope: new Scope([]) });
}
