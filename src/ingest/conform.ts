// Turns records into a table's rows. It only builds a plan, so it is cheap, and the work is done in kernels.
import type { TableDefinition } from "../catalog/table-definition.js";
import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import { BOOLEAN, JSON_TYPE, typeName, VARIANT } from "../core/types.js";
import { cast, toBoolean } from "../expr/coerce.js";
import { call, column, type Expr, logical, path, summarize } from "../expr/expression.js";
import { FALSE, isNullLiteral, literal, TRUE } from "../expr/literals.js";
import { isNull } from "../functions/comparison.js";
import { bindExpressionText, bindingIn } from "../plan/bind-text.js";
import { constantFolder } from "../plan/fold.js";
import { bindOverRow, generatedValue } from "../plan/generated-columns.js";
import { ColumnIds, ONE_ROW, type Plan } from "../plan/plan.js";
import type { NamedExpr } from "../plan/scope.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { checkColumn, defaultValue, fitColumn, settingsOf, type TextOptions } from "./fit-column.js";
import { type Check, firstProblem, guarded, type Problem, printed } from "./record-checks.js";
import { choice, firstPresent, isPresent, RecordFields, Steps } from "./record-fields.js";
import { rolledUp } from "./roll-up.js";
import { comparisonsOf } from "./upsert/key-values.js";

export interface ConformOptions extends TextOptions {
  /** What every row must meet, as SQL over the table's columns, and the reason to give for one that does not. */
  readonly requirement?: { readonly sql: string; readonly reason: string };
}

/** `outputs` are the table's columns, in its order and of its types. They mean nothing in a row that has a problem. */
export interface Conformed extends Plan {
  /** What `_doc` would hold, if the table has none yet and must gain it once this is not NULL. */
  readonly others?: Expr;
  /** Absent if every record fits. */
  readonly problem?: Problem;
}

interface Context {
  readonly arena: Arena;
  /** Those that the source's plan was made with. */
  readonly ids: ColumnIds;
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
