// Writes random queries whose rows are fully determined.
import type { Random } from "../../support/random.js";
import { Expressions, sql, type Text, type Typed } from "./expressions.js";
import { AGGREGATES, BY_PLACE, BY_RANK, FRAME_AGGREGATES, type Result } from "./forms.js";
import { COLUMNS, type Kind } from "./tables.js";

export interface Query {
  readonly text: Text;
  readonly kinds: readonly Result[];
  readonly isOrdered?: boolean;
}

interface Source {
  readonly from: Text;
  readonly scope: Expressions;
}

const KEY_KINDS = ["int", "int", "text", "text", "dec", "dbl", "bool", "date", "time"] as const;
const SMALL_TABLES = ["small", "small", "small", "small", "dense", "dense", "blank", "nothing"];
const ANY_TABLES = [...SMALL_TABLES, ...SMALL_TABLES.map(() => "large")];
const DIRECTIONS = ["", " DESC", " NULLS LAST", " DESC NULLS FIRST"];
const JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"];

/** The aggregates that docs/sql.md lets a subquery tie to the outer row only by equalities. */
const NEEDS_EQUALITIES = /stddev|percentile|_by/;

export const SHAPES = [
  "projection",
  "overflow",
  "grouping",
  "join",
  "subquery",
  "setOperation",
  "window",
  "unnest",
  "nested",
] as const;

export class Queries {
  #aliasCount = 0;

  constructor(private readonly random: Random) {}

  /** Perhaps sorted by all its columns, and cut. */
  of(shape: (typeof SHAPES)[number]): Query {
    const { random } = this;
    const query = this[shape]();
    if (query.kinds.includes("real") || query.kinds.includes("list") || !random.oneIn(3)) return query;
    const list = query.kinds.map((_, index) => `${index + 1}${random.pick(DIRECTIONS)}`);
    const range =
      shape === "overflow" ? "" : random.pick(["", " LIMIT 0", " LIMIT 1", " LIMIT 7", " LIMIT 20 OFFSET 5"]);
    return { ...query, text: sql`${query.text} ORDER BY ${{ list }}${range}`, isOrdered: true };
  }

  projection({ from, scope } = this.#table()): Query {
    const items = this.random.several(1, 3, () =>
      this.#value(scope, this.random.pick([...KEY_KINDS, "real", "list"]), this.random.below(4)),
    );
    return this.#select(
      items,
      sql`${from}${this.#where(scope)}`,
      items.every(({ kind }) => kind !== "real") && this.random.oneIn(5),
    );
  }

  /** Nothing is conditional, and DuckDB can move no constant, so both engines must fail or neither. */
  overflow(): Query {
    const rows = this.random.several(1, 3, () => `${1 + this.random.below(9)}`);
    const { from, scope } = this.#table(["dense"]);
    const column = () => scope.column("wide") as Text;
    const step = (left: Text): Text => sql`(${left} ${scope.fill("{+|-|*} {#wide|#int}")})`;
    const value = this.random.pick([
      step(column()),
      sql`((${column()} * ${column()}) ${scope.fill("{+|-|*}")} ${scope.column("int") as Text})`,
      sql`${this.random.pick(["abs", "-"])}(${step(column())})`,
      sql`${column()} ${["DIV", "//"]} -1`,
      sql`${column()}::DECIMAL(38,0) * ${column()} * ${scope.column("int") as Text}`,
    ]);
    return this.#select([{ kind: "wide", text: value }], sql`${from} WHERE id IN (${{ list: rows }})`);
  }

  grouping({ from, scope } = this.#table()): Query {
    const { random } = this;
    const keys = random.several(0, 3, () => this.#value(scope, random.pick(KEY_KINDS), random.below(2)));
    const names = keys.map((_, index) => `key${index}`);
    const aggregate = (): Typed => {
      const [kind, form] = random.pick(AGGREGATES.filter(([, each]) => scope.has("id") || !each.includes("@id")));
      return { kind, text: scope.fill(form, undefined, this.#filter(scope)) };
    };
    const aggregates = random.several(1, 3, aggregate);
    const rest = sql`${from}${this.#where(scope)}`;
    const having = random.oneIn(4) ? scope.fill("{count(*)|sum(@int)|min(@int)} {>|<=} #int") : "TRUE";
    if (keys.length === 0) return this.#select(aggregates, sql`${rest} HAVING ${having}`);
    if (!random.oneIn(5))
      return this.#select(
        [...keys, ...aggregates],
        sql`${rest} GROUP BY ${{ list: keys.map((_, index) => `${index + 1}`) }} HAVING ${having}`,
      );
    const inner = sql`(SELECT ${{ list: keys.map(({ text }, index) => sql`${text} AS ${names[index]}`) }}, ${scope.of("int")} AS n FROM ${rest}) g`;
    const totals = ["count(*)", "count(DISTINCT n)", "max(n)", `grouping(${names})`].map(
      (text): Typed => ({ kind: "int", text }),
    );
    const sets = random.pick([`ROLLUP (${names})`, `CUBE (${names})`, `GROUPING SETS ((${names}), (key0), ())`]);
    return this.#select(
      [...keys.map(({ kind }, index) => ({ kind, text: names[index] })), ...totals],
      sql`${inner} GROUP BY ${sets}`,
    );
  }

  join(): Query {
    const { random } = this;
    let source = random.oneIn(4) ? this.#derived() : this.#table();
    for (let count = 1 + Number(random.oneIn(3)); count > 0; count--) {
      const other = random.oneIn(4) ? this.#derived(SMALL_TABLES) : this.#table(SMALL_TABLES);
      const both = this.#joined(source.scope, other.scope);
      const on = sql`${other.from} ON ${this.#tie(source.scope, other.scope)}${random.oneIn(3) ? sql` AND ${both.of("bool", 1)}` : ""}`;
      const filtering = random.oneIn(6) && random.pick(["SEMI", "ANTI"]);
      source = filtering
        ? { from: sql`${source.from} ${["LEFT", ""]} ${filtering} JOIN ${on}`, scope: source.scope }
        : { from: sql`${source.from} ${random.pick(JOINS)} ${on}`, scope: both };
    }
    return random.oneIn(2) ? this.projection(source) : this.grouping(source);
  }

  subquery(): Query {
    const { random } = this;
    const { from, scope } = this.#table();
    const make = (): Typed => {
      const inner = this.#table(SMALL_TABLES);
      const kind = random.pick(KEY_KINDS);
      const [total, form] = random.pick(FRAME_AGGREGATES.filter(([, each]) => !each.includes("CASE")));
      const tie = random.oneIn(4) ? inner.scope.of("bool") : this.#tie(scope, inner.scope, NEEDS_EQUALITIES.test(form));
      const rows = sql`FROM ${inner.from} WHERE ${tie}${random.oneIn(3) ? sql` AND ${inner.scope.of("bool", 1)}` : ""}`;
      const [own, their] = [scope.of(kind, random.below(2)), inner.scope.of(kind, random.below(2))];
      return random.pick<Typed>([
        { kind: "bool", text: sql`${random.pick(["", "NOT "])}EXISTS (SELECT 1 ${rows})` },
        { kind: "bool", text: sql`(${own} ${random.pick(["IN", "NOT IN"])} (SELECT ${their} ${rows}))` },
        { kind: "bool", text: sql`(${own} ${scope.fill("{=|!=|<|>=} {ANY|ALL}")} (SELECT ${their} ${rows}))` },
        { kind: total, text: sql`(SELECT ${inner.scope.fill(form)} ${rows})` },
        { kind, text: sql`(SELECT ${their} ${rows} ORDER BY ${inner.scope.column("id") as Text} DESC LIMIT 1)` },
      ]);
    };
    const [first, second] = [make(), make()];
    const id: Typed = { kind: "int", text: scope.column("id") as Text };
    if (second.kind === "real") return this.#select([id, first, second], from);
    const test = second.kind === "bool" ? second.text : sql`${second.text} >= ${scope.of(second.kind as Kind, 0)}`;
    return this.#select(
      [id, first],
      sql`${from} WHERE ${test}${random.oneIn(4) ? sql` OR ${scope.of("bool", 1)}` : ""}`,
    );
  }

  setOperation(): Query {
    const { random } = this;
    const kinds = random.several(1, 2, () => random.pick(KEY_KINDS));
    const part = (): Text => {
      const { from, scope } = this.#table();
      return this.#select(
        kinds.map((kind) => this.#value(scope, kind, random.below(2))),
        sql`${from}${this.#where(scope)}`,
      ).text;
    };
    const operators = ["UNION", "UNION ALL", "INTERSECT", "EXCEPT"];
    return {
      kinds,
      text: random.several(2, 3, part).reduce((left, right) => sql`${left} ${random.pick(operators)} ${right}`),
    };
  }

  window(): Query {
    const { random } = this;
    const { from, scope } = this.#table();
    const id = scope.column("id") as Text;
    const windowed = (): Typed => {
      const partition = random.oneIn(3)
        ? ""
        : sql`PARTITION BY ${{ list: random.several(1, 2, () => scope.column(random.pick(KEY_KINDS)) as Text) }} `;
      const keyKind = random.pick(KEY_KINDS);
      const order = sql`${partition}ORDER BY ${scope.column(keyKind) as Text}${random.pick(DIRECTIONS)}`;
      const frame = (unit: string, amounts: string): Text =>
        scope.fill(
          `${unit} BETWEEN {UNBOUNDED PRECEDING|CURRENT ROW|N PRECEDING} AND {UNBOUNDED FOLLOWING|CURRENT ROW|N FOLLOWING}`.replace(
            /\bN\b/g,
            () => random.pick(amounts.split("|")),
          ),
        );
      const rows = sql`${order}, ${id} ${random.oneIn(4) ? scope.fill("ROWS BETWEEN {3 PRECEDING AND 1 PRECEDING|1 FOLLOWING AND 2 FOLLOWING}") : frame("ROWS", "0|1|4")}`;
      const steps = {
        int: "0|2|100",
        dec: "1|1.25",
        dbl: "0.5|7",
        date: "INTERVAL 30 DAY|INTERVAL 1 MONTH",
        time: "INTERVAL 1 HOUR|INTERVAL 1 YEAR",
      }[keyKind as string];
      const widened =
        keyKind === "int"
          ? sql`${partition}ORDER BY ${scope.column("int") as Text}::BIGINT${random.pick(DIRECTIONS)}`
          : order;
      const [forms, over] = random.pick<[typeof BY_RANK, Text]>([
        [BY_RANK, order],
        [BY_PLACE, sql`${order}, ${id}`],
        [[["text", "{first|last}_value($text{| IGNORE NULLS})~"]], rows],
        [FRAME_AGGREGATES, rows],
        [FRAME_AGGREGATES, random.oneIn(2) ? partition : order],
        [FRAME_AGGREGATES, steps ? sql`${widened} ${frame("RANGE", steps)}` : order],
      ]);
      const [kind, form] = random.pick(forms);
      return {
        kind,
        text: scope.fill(form, undefined, sql`${forms === FRAME_AGGREGATES ? this.#filter(scope) : ""} OVER (${over})`),
      };
    };
    const qualify = random.oneIn(5)
      ? sql` QUALIFY row_number() OVER (PARTITION BY ${scope.column("int") as Text} ORDER BY ${id} DESC) <= 2`
      : "";
    return this.#select(
      [{ kind: "int", text: id }, ...random.several(1, 3, windowed)],
      sql`${from}${this.#where(scope)}${qualify}`,
    );
  }

  unnest(): Query {
    const { from, scope } = this.#table();
    const elements = sql`unnest(${scope.of("list", this.random.below(2))}) AS u(element)`;
    const source = {
      from: this.random.oneIn(3) ? sql`${from} LEFT JOIN ${elements} ON TRUE` : sql`${from}, ${elements}`,
      scope: this.#joined(scope, new Expressions(this.random, Array(4).fill({ kind: "int", text: "element" }))),
    };
    return this.random.oneIn(2) ? this.projection(source) : this.grouping(source);
  }

  nested(): Query {
    const source = this.#derived();
    return this.random.oneIn(2) ? this.projection(source) : this.grouping(source);
  }

  #table(names = ANY_TABLES): Source {
    const alias = `t${this.#aliasCount++}`;
    const columns = COLUMNS.map(([name, , kind]): Typed => ({ kind, text: `${alias}.${name}` }));
    return {
      from: `${this.random.pick(names)} ${alias}`,
      scope: new Expressions(this.random, [...columns, { kind: "id", text: `${alias}.id` }]),
    };
  }

  #derived(names?: string[]): Source {
    const { random } = this;
    const query = random.pick([
      () => this.projection(this.#table(names)),
      () => this.grouping(this.#table(names)),
      ...(names ? [] : [() => this.setOperation(), () => this.window(), () => this.subquery()]),
    ])();
    const alias = `t${this.#aliasCount++}`;
    const columns = query.kinds.map((kind, index) => ({ kind, text: `${alias}.c${index}` }));
    return { from: sql`(${query.text}) ${alias}`, scope: new Expressions(random, columns) };
  }

  #joined(a: Expressions, b: Expressions): Expressions {
    return new Expressions(
      this.random,
      [...a.columns, ...b.columns].filter(({ kind }) => kind !== "id"),
    );
  }

  /** A condition between two sources. */
  #tie(a: Expressions, b: Expressions, isEquality = false): Text {
    const { random } = this;
    const kind = random.pick(KEY_KINDS);
    const other = { int: "dec", dbl: "int", date: "time" }[kind as string] as Kind | undefined;
    const operator = isEquality ? "=" : random.pick(["=", "=", "=", "=", "=", "<", "!=", "IS NOT DISTINCT FROM"]);
    const tie = sql`(${a.of(kind, Number(random.oneIn(4)))} ${operator} ${b.of(other && random.oneIn(4) ? other : kind, Number(random.oneIn(4)))})`;
    return !isEquality && random.oneIn(5) ? sql`(${tie} ${random.pick(["AND", "AND", "OR"])} ${this.#tie(a, b)})` : tie;
  }

  #value(scope: Expressions, kind: Result, depth: number): Typed {
    return { kind, text: scope.of(kind, depth) };
  }

  #where(scope: Expressions): Text {
    return this.random.oneIn(2) ? sql` WHERE ${scope.of("bool", 1 + this.random.below(2))}` : "";
  }

  #filter(scope: Expressions): Text {
    return this.random.oneIn(5) ? sql` FILTER (WHERE ${scope.of("bool", 1)})` : "";
  }

  #select(items: readonly Typed[], rest: Text, isDistinct = false): Query {
    const list = items.map(({ text }, index) => sql`${text} AS c${String(index)}`);
    return {
      kinds: items.map(({ kind }) => kind as Result),
      text: sql`SELECT ${isDistinct ? "DISTINCT " : ""}${{ list }} FROM ${rest}`,
    };
  }
}
