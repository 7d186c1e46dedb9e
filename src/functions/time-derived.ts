// Functions of times that are written in SQL.
import { invalid } from "../core/errors.js";
import { isDynamic } from "../core/types.js";
import { constantText } from "./arguments.js";
import type { FunctionDefinition } from "./definition.js";
import { macro, scalar } from "./scalar.js";

const DAY = "DATE '2024-02-29'";
/** `to_days` of 1970-01-01. */
const EPOCH_DAYS = 719_528;
const WEEKDAY = "nullif(array_position(['mo', 'tu', 'we', 'th', 'fr', 'sa', 'su'], lower(left(name, 2))), 0) - 1";

const PARTS = new Map([
  ...["year", "quarter", "month", "day", "hour", "minute", "second"].map((name) => [name, `${name}(time)`] as const),
  ["isoyear", "yearweek(time, 3) DIV 100"],
  ["week", "weekofyear(time)"],
  ["dow", "dayofweek(time) - 1"],
  ["isodow", "dayofweek_iso(time)"],
  ["doy", "dayofyear(time)"],
  ["epoch", "(unix_timestamp(time) * 1000000 + microsecond(time)) / 1000000"],
]);

export const DERIVED_TIMES: readonly FunctionDefinition[] = [
  macro("weekday(time)", "0 for Monday to 6 for Sunday.", [`weekday(${DAY})`, 3], "(dayofweek(time) + 5) % 7"),
  macro("dayofweek_iso(time)", "1 for Monday to 7 for Sunday.", [`dayofweek_iso(${DAY})`, 4], "weekday(time) + 1"),

  macro(
    "to_days(time)",
    "The days since the year 0.",
    [`to_days(${DAY})`, 739310],
    `datediff(time, DATE '1970-01-01') + ${EPOCH_DAYS}`,
  ),
  macro(
    "from_days(days)",
    "The DATE that `to_days` gives this for.",
    ["from_days(739310)", "2024-02-29"],
    `to_date(days_add(DATE '1970-01-01', days - ${EPOCH_DAYS}))`,
  ),
  macro(
    "makedate(year, day)",
    "The DATE of a day of the year; NULL if the year has no such day.",
    ["makedate(2024, 60)", "2024-02-29"],
    "if(day BETWEEN 1 AND dayofyear(years_add(DATE '2000-12-31', year - 2000)), to_date(days_add(years_add(DATE '2000-01-01', year - 2000), day - 1)), NULL)",
  ),
  macro(
    "next_day(time, name)",
    "The first later DATE on a weekday, named in English.",
    [`next_day(${DAY}, 'Thu')`, "2024-03-07"],
    `to_date(days_add(time, (${WEEKDAY} - weekday(time) + 6) % 7 + 1))`,
  ),
  macro(
    "previous_day(time, name)",
    "The last earlier one.",
    [`previous_day(${DAY}, 'Monday')`, "2024-02-26"],
    `to_date(days_sub(time, (weekday(time) - (${WEEKDAY}) + 6) % 7 + 1))`,
  ),
  scalar(
    "time_to_sec(time)",
    "The seconds since midnight.",
    ["time_to_sec('01:00:05')", 3605],
    ([given], { expand }) => {
      const mayBeClock = given.type.kind === "VARCHAR" || isDynamic(given.type);
      const time = mayBeClock
        ? expand("coalesce(CAST(given AS TIME), CAST(timestamp(given) AS TIME))", { given })
        : given;
      return expand("hour(time) * 3600 + minute(time) * 60 + second(time)", { time });
    },
  ),
  scalar(
    "date_part(part, time)",
    "As in DuckDB and PostgreSQL: `year`, `isoyear`, `quarter`, `month`, `week` (ISO 8601), `day`, `dow` (0 for Sunday), `isodow`, `doy`, `hour`, `minute`, `second`, or `epoch` (seconds, as DOUBLE). `EXTRACT(part FROM time)` is the function of that name, and otherwise this.",
    [`date_part('dow', ${DAY})`, 4],
    ([part, time], { expand }) => {
      const body = PARTS.get(constantText(part, "The part").toLowerCase());
      if (!body) throw invalid(`The part must be one of ${[...PARTS.keys()].join(", ")}`);
      return expand(body, { time });
    },
  ),
  macro(
    "microsecond(time)",
    "0 to 999,999.",
    ["microsecond('2024-02-29 12:34:56.789')", 789000],
    "microseconds_diff(time, date_trunc('second', time))",
  ),
  macro(
    "to_timestamp(seconds)",
    "As `to_datetime`, with a fraction. Pinot's `toTimestamp` takes milliseconds.",
    ["to_timestamp(1.5)", "1970-01-01T00:00:01.5"],
    "to_datetime(round(seconds * 1000000), 6)",
  ),
  macro(
    "sec_to_time(seconds)",
    "The TIME so long after midnight; NULL outside a day.",
    ["sec_to_time(3605)", "01:00:05"],
    "if(seconds BETWEEN 0 AND 86399, CAST(seconds_add(DATE '1970-01-01', seconds) AS TIME), NULL)",
  ),
  scalar(
    "timediff(a, b)",
    "`a - b` in whole seconds, as text: it may be negative, or longer than a TIME.",
    ["timediff('2024-02-28 10:00:00', '2024-02-29 11:30:05')", "-25:30:05"],
    ([a, b], { expand }) =>
      expand(
        "concat(if(s < 0, '-', ''), if(abs(s) < 36000, '0', ''), abs(s) DIV 3600, date_format(seconds_add(DATE '1970-01-01', abs(s) % 3600), ':%i:%s'))",
        { s: expand("seconds_diff(a, b)", { a, b }) },
      ),
  ),
  macro("timestamp(time)", "As a DATETIME.", [`timestamp(${DAY})`, "2024-02-29T00:00:00"], "CAST(time AS DATETIME)"),
  macro(
    "curtime()",
    "The time of day at which the statement started.",
    ["hour(curtime()) = hour(now())", true],
    "CAST(now() AS TIME)",
    { aliases: ["current_time"] },
  ),
  macro(
    "utc_timestamp()",
    "When the statement started, in UTC.",
    ["utc_timestamp() <= now()", true],
    "seconds_add(DATE '1970-01-01', unix_timestamp())",
  ),
];
