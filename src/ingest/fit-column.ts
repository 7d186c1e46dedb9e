// One field of a record as the value of its column.
import { strategyOf } from "../catalog/key-rules.js";
import type { ColumnDefinition, TableDefinition } from "../catalog/table-definition.js";
import { isDynamic, type SqlType, sameType, typeName, VARCHAR } from "../core/types.js";
import { cast } from "../expr/coerce.js";
import { type Expr, logical, path } from "../expr/expression.js";
import { isNullLiteral, literal } from "../expr/literals.js";
import { holdsAll, isNested } from "../expr/type-rules.js";
import { isNull } from "../functions/comparison.js";
import { type FitRules, fit } from "../functions/records/fit.js";
import { parseJson } from "../functions/variant.js";
import { type Check, printed } from "./record-checks.js";
import { choice, firstPresent, hasVariantType, isPresent } from "./record-fields.js";

export interface TextOptions {
  /** Whether the source is CSV, whose text may spell JSON or a list. */
  readonly isText?: boolean;
  /** What parts the values of a list in such text. For a table made from Pinot's schema it is `;` by default. */
  readonly separator?: string;
}

export function settingsOf({ name }: ColumnDefinition, { ingestion }: TableDefinition) {
  return ingestion.columns?.find(({ column }) => column === name);
}

/** The value in the column's type, or NULL if it does not fit. */
export function fitColumn(
  target: ColumnDefinition,
  value: Expr,
  definition: TableDefinition,
  options: TextOptions,
): Expr {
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
export function checkColumn(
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

export function defaultValue(text: string, type: SqlType): Expr {
  const value = literal(VARCHAR, text);
  if (isDynamic(type)) return firstPresent([cast(parseJson(value), type), cast(value, type)]);
  const number = type.kind === "ARRAY" ? type.element : type;
  const isInfinite = /^[+-]?Infinity$/.test(text) && (number.kind === "FLOAT" || number.kind === "DOUBLE");
  return fit(isInfinite ? literal(number, text) : value, type, { isPinot: true });
}
