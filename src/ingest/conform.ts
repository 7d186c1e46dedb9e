// Turns records into a table's rows. It only builds a plan, so it is cheap, and the work is done in kernels.
import { strategyOf } from "../catalog/key-rules.js";
import type { ColumnDefinition, TableDefinition } from "../catalog/table-definition.js";
import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import { BOOLEAN, isDynamic, JSON_TYPE, type SqlType, sameType, typeName, VARCHAR, VARIANT } from "../core/types.js";
import { cast, toBoolean } from "../expr/coerce.js";
import { call, column, type Expr, logical, path, summarize } from "../expr/expression.js";
import { FALSE, isNullLiteral, literal, TRUE } from "../expr/literals.js";
import { holdsAll, isNested } from "../expr/type-rules.js";
import { isNull } from "../functions/comparison.js";
import { type FitRules, fit } from "../functions/records/fit.js";
import { parseJson } from "../functions/variant.js";
import { bindExpressionText, bindingIn } from "../plan/bind-text.js";
import { constantFolder } from "../plan/fold.js";
import { bindOverRow, generatedValue } from "../plan/generated-columns.js";
import { ColumnIds, ONE_ROW, type Plan } from "../plan/plan.js";
import type { NamedExpr } from "../plan/scope.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { choice, firstPresent, hasVariantType, isPresent, RecordFields, Steps } from "./record-fields.js";
import { rolledUp } from "./roll-up.js";
import { comparisonsOf } from "./upsert/key-values.js";

export interface ConformOptions {
  /** Whether the source is CSV, whose text may spell JSON or a list. */
  readonly isText?: boolean;
  /** What parts the values of a list in such text. For a table made from Pinot's schema it is `;` by default. */
  readonly separator?: string;
  /** What every row must meet, as SQL over the table's columns, and the reason to give for one that does not. */
  readonly requirement?: { readonly sql: string; readonly reason: string };
}

/** `outputs` are the table's columns, in its order and of its types. They mean nothing in a row that has a problem. */
export interface Conformed extends Plan {
  /** What `_doc` would hold, if the table has none yet and must gain it once this is not NULL. */
  readonly others?: Expr;
  /** Absent if every record fits. All three are text, and NULL in the rows that do. */
  readonly problem?: {
    readonly reason: Expr;
    /** The value at fault, to follow the reason. */
    readonly detail: Expr;
    readonly record: Expr;
  };
}

interface Context {
  readonly arena: Arena;
  /** Those that the source's plan was made with. */
  readonly ids: ColumnIds;
}

interface Check {
  readonly fails: Expr;
  readonly reason: string;
  readonly detail?: Expr;
}

/** The source's outputs are a record's fields by name, and one called `_doc` holds more of them. */
export function conform(
  context: Context,
  source: Plan,
  definition: TableDefinition,
  options: ConformOptions = {},
): Conformed {
  const { columns, ingestion, unknownKeys } = definition;
  const steps = new Steps(context.ids, source.root);
  const declared = columns.filter(({ name, generatedFrom }) => !generatedFrom && name !== DOCUMENT_COLUMN);
  const names = declared.map(({ name }) => name);
  const fields = new RecordFields(steps, withoutGenerated(context, source, definition), names, ingestion.flatten);
  const checks: Check[] = [];
  if (fields.hasNoFields) checks.push({ fails: fields.hasNoFields, reason: "The record is not an object" });

  const { valueNamed, bind } = transformer(context.arena, steps, fields, definition, checks);
  const values = names.map(valueNamed);
  if (ingestion.dropWhen) {
    const predicate = choice(BOOLEAN, [[toBoolean(bind(ingestion.dropWhen, "The table's filter")), FALSE]], TRUE);
    steps.root = { kind: "filter", input: steps.root, predicate };
  }
  const fitted = steps.compute(declared.map((each, index) => fitColumn(each, values[index], definition, options)));
  const filled = steps.compute(
    declared.map((each, index) => checkColumn(each, values[index], fitted[index], definition, checks)),
  );

  const [rest] = fields.rest && unknownKeys !== "drop" ? steps.compute([fields.rest]) : [];
  if (rest && unknownKeys === "fail") {
    const detail = printed(call("object_keys", JSON_TYPE, [rest]));
    checks.push({ fails: isPresent(rest), reason: "The table has no columns for the keys ", detail });
  }
  const row: NamedExpr[] = names.map((name, index) => ({ name, expr: filled[index] }));
  const document = rest ?? literal(VARIANT, null);
  const hasDocument = columns.some(({ name }) => name === DOCUMENT_COLUMN);
  if (hasDocument) row.push({ name: DOCUMENT_COLUMN, expr: document });
  const [binding, stored] = [bindingIn(context.arena), [...row]];
  for (const each of columns) {
    if (!each.generatedFrom) continue;
    const value = generatedValue(binding, each.generatedFrom, each.type, stored);
    row.push({ name: each.name, expr: guarded(steps, value, `Column ${each.name} cannot be computed`, checks) });
  }
  const exprs = new Map(row.map(({ name, expr }) => [name, expr]));
  const outputs = columns.map(({ name, isNullable }) => {
    const expr = exprs.get(name) as Expr;
    if (!isNullable) checks.push({ fails: isNull(expr), reason: `Column ${name} is NOT NULL, and has no value` });
    return { name, expr, spread: false };
  });
  const compared = comparisonsOf(context.arena, definition, row).map((value) =>
    guarded(steps, value, "The record's time cannot be read", checks),
  );
  if (compared.length > 0) {
    const names = (definition.upsert?.comparisons ?? [definition.time]).map((each) => each?.column).join(" or ");
    const reason = `The record has no value in ${names} to compare with that of its key's row`;
    checks.push({ fails: logical("and", compared.map(isNull)), reason });
  }
  if (options.requirement) {
    const { sql, reason } = options.requirement;
    checks.push({ fails: choice(BOOLEAN, [[toBoolean(bindOverRow(binding, sql, row)), FALSE]], TRUE), reason });
  }
  const problem = checks.length > 0 ? firstProblem(steps, checks, fields.whole) : undefined;
  return { root: steps.root, outputs, problem, others: hasDocument || unknownKeys !== "keep" ? undefined : rest };
}

/** Fails if the table's transforms, filter or defaults make no sense, whatever the records. */
export function checkIngestion(arena: Arena, definition: TableDefinition): void {
  const ids = new ColumnIds();
  const outputs = [{ name: DOCUMENT_COLUMN, expr: column(ids.next(), VARIANT), spread: false }];
  rolledUp(ids, conform({ arena, ids }, { root: ONE_ROW, outputs }, definition), definition);
  const fold = constantFolder(arena);
  for (const each of definition.columns) {
    const text = settingsOf(each, definition)?.nullValue;
    if (text === undefined || isNullLiteral(fold(choice(BOOLEAN, [[isNull(defaultValue(text, each.type)), TRUE]]))))
      continue;
    throw new VarietalError("INVALID_ARGUMENT", `The defaultNullValue of ${each.name} is no ${typeName(each.type)}`);
  }
}

/** A source that has a generated column and all that it is made from is a copy of the table, and it is made anew. */
function withoutGenerated({ arena }: Context, { outputs }: Plan, { columns }: TableDefinition): Plan["outputs"] {
  const generated = columns.filter(({ generatedFrom }) => generatedFrom);
  return outputs.filter((output) => {
    const sql = generated.find(({ name }) => name === output.name)?.generatedFrom;
    if (!sql) return true;
    try {
      const others = outputs.filter((each) => each !== output);
      return !bindOverRow(bindingIn(arena), sql, others);
    } catch (error) {
      if (error instanceof VarietalError) return true;
      throw error;
    }
  });
}

function printed(value: Expr): Expr {
  return call("to_json_string", VARCHAR, [cast(value, VARIANT)]);
}

/** A column that holds the value, and is NULL with a problem in the rows where computing it fails. */
function guarded(steps: Steps, value: Expr, reason: string, checks: Check[]): Expr {
  if (!("args" in value)) return value;
  const [result] = steps.compute([call("unless_failing", value.type, [value])]);
  const [detail] = steps.compute([choice(VARCHAR, [[isNull(result), call("failure_of", VARCHAR, [value])]])]);
  checks.push({ fails: isPresent(detail), reason: `${reason}: `, detail });
  return result;
}

/** Gives each name the record's own value, or else that of its transform. Transforms may use each other. */
function transformer(
  arena: Arena,
  steps: Steps,
  fields: RecordFields,
  { ingestion }: TableDefinition,
  checks: Check[],
) {
  const known = new Map<string, Expr>();
  const begun: string[] = [];
  const bind = (sql: string, what: string): Expr => {
    const value = bindExpressionText(bindingIn(arena), sql, "pinot", valueNamed);
    return guarded(steps, value, `${what} fails`, checks);
  };
  const valueNamed = (name: string): Expr => {
    const transform = ingestion.transforms?.find(({ column }) => column === name);
    if (begun.at(-1) === name || !transform) return fields.get(name) ?? literal(VARIANT, null);
    let value = known.get(name);
    if (value) return value;
    if (begun.includes(name)) {
      throw new VarietalError("INVALID_ARGUMENT", `The transforms of ${begun.join(" and ")} need each other`);
    }
    const own = fields.get(name);
    const [given] = own && !transform.always ? steps.compute([path(cast(own, VARIANT), [], false)]) : [];
    begun.push(name);
    const bound = bindExpressionText(bindingIn(arena), transform.expression, "pinot", valueNamed);
    begun.pop();
    const either = given ? firstPresent([given, cast(bound, VARIANT)]) : bound;
    value = guarded(steps, either, `The transform of ${name} fails`, checks);
    if (own && transform.always && uses(bound, own))
      checks.push({
        fails: logical("and", [isNull(value), isPresent(own)]),
        reason: `The transform of ${name} gives NULL for `,
        detail: printed(own),
      });
    known.set(name, value);
    return value;
  };
  return { valueNamed, bind };
}

function uses(expr: Expr, field: Expr): boolean {
  return field.kind === "column" && summarize(expr).columns.includes(field.id);
}

function settingsOf({ name }: ColumnDefinition, { ingestion }: TableDefinition) {
  return ingestion.columns?.find(({ column }) => column === name);
}

/** The value in the column's type, or NULL if it does not fit. */
function fitColumn(target: ColumnDefinition, value: Expr, definition: TableDefinition, options: ConformOptions): Expr {
  const { type } = target;
  const { fromPinot: isPinot } = definition.ingestion;
  const { maxLength, whenTooLong } = settingsOf(target, definition) ?? {};
  const isText = value.type.kind === "VARCHAR";
  if (isNullLiteral(value)) return literal(type, null);
  if (isDynamic(type)) {
    const held = cast(value, type);
    const parsesText = options.isText || type.kind === "JSON";
    if (isText && parsesText) return firstPresent([cast(parseJson(value), type), held]);
    if (!(isPinot && parsesText && isDynamic(value.type))) return held;
    return choice(type, [[hasVariantType(value, "String"), firstPresent([cast(parseJson(value), type), held])]], held);
  }
  const keepsAll = sameType(value.type, type) || holdsAll(type, value.type);
  if (keepsAll && !maxLength) return cast(value, type, "strict");
  const rules: FitRules = { isPinot, maxLength, cutsText: whenTooLong === "cut" };
  if (!(isText && isNested(type))) return fit(value, type, rules);
  const separator = options.isText ? (options.separator ?? (isPinot ? ";" : undefined)) : undefined;
  const asJson = options.isText || !isPinot ? [fit(parseJson(value), type, { ...rules, isPinot: false })] : [];
  return firstPresent([...asJson, fit(value, type, { ...rules, separator })]);
}

/** Notes what can be wrong with a fitted value, and puts the column's default in place of NULL. */
function checkColumn(
  target: ColumnDefinition,
  value: Expr,
  fitted: Expr,
  definition: TableDefinition,
  checks: Check[],
): Expr {
  const { name, type } = target;
  const { maxLength, whenTooLong } = settingsOf(target, definition) ?? {};
  const isSure = isDynamic(type) || isNullLiteral(value) || fitted === value || holdsAll(type, value.type);
  if (!isSure && whenTooLong !== "nullValue") {
    const given = isDynamic(value.type) ? path(value, [], false) : value;
    const limit = maxLength && whenTooLong !== "cut" ? ` of length ${maxLength} at most` : "";
    checks.push({
      fails: logical("and", [isNull(fitted), isPresent(given)]),
      reason: `Column ${name} is ${typeName(type)}${limit}, which cannot hold `,
      detail: printed(value),
    });
  }
  return strategyOf(definition, target) && target.isNullable ? fitted : withDefault(target, fitted, definition);
}

export function withDefault(target: ColumnDefinition, value: Expr, definition: TableDefinition): Expr {
  const nullValue = settingsOf(target, definition)?.nullValue;
  return nullValue === undefined ? value : firstPresent([value, defaultValue(nullValue, target.type)]);
}

function defaultValue(text: string, type: SqlType): Expr {
  const value = literal(VARCHAR, text);
  if (isDynamic(type)) return firstPresent([cast(parseJson(value), type), cast(value, type)]);
  const number = type.kind === "ARRAY" ? type.element : type;
  const isInfinite = /^[+-]?Infinity$/.test(text) && (number.kind === "FLOAT" || number.kind === "DOUBLE");
  return fit(isInfinite ? literal(number, text) : value, type, { isPinot: true });
}

function firstProblem(steps: Steps, checks: readonly Check[], record: Expr): Conformed["problem"] {
  const reasons = checks.map(({ fails, reason }) => [fails, literal(VARCHAR, reason)] as const);
  const details = checks.map(({ fails, detail = literal(VARCHAR, "") }) => [fails, detail] as const);
  const [reason] = steps.compute([choice(VARCHAR, reasons)]);
  const whereFailing = (text: Expr): Expr => choice(VARCHAR, [[isPresent(reason), text]]);
  return { reason, detail: whereFailing(choice(VARCHAR, details)), record: whereFailing(printed(record)) };
}
