// The forms of generated expressions, by the kind that they give. `$kind` is an expression, `@kind` a column or constant,
// `#kind` a constant, and `{a|b}` one of some words. After `=>` stands DuckDB's spelling, if StarRocks' meaning needs
// another; in it `$0` is the first of those parts. None can overflow, and only `real` is rounded.
import type { Kind } from "./tables.js";

export type Result = Kind | "real";

const lines = (text: string) => text.trim().split(/\s*\n\s*/);
const ZONE = "{'America/New_York'|'Europe/Berlin'|'Australia/Lord_Howe'|'Asia/Kolkata'}";
const COMPARISON = "{=|!=|<|<=|>|>=}";

/** For values of any one kind. */
const choices = (kind: Kind) =>
  lines(`
    coalesce($T, $T)
    nullif($T, $T)
    if($bool, $T, $T)
    CASE WHEN $bool THEN $T WHEN $bool THEN @T END
    CASE @int WHEN #int THEN $T WHEN @int THEN #T ELSE $T END
    {least|greatest}($T, $T) => if($1 IS NULL OR $2 IS NULL, NULL, $0($1, $2))
  `).map((form) => form.replace(/(?<=[$@#])T/g, kind));

const tests = (left: Kind, right = left) =>
  lines(`
    ($${left} ${COMPARISON} $${right})
    (@${left} ${COMPARISON} #${right})
    ($${left} {IS|IS NOT} DISTINCT FROM @${right})
    ($${left} {IS|IS NOT} NULL)
    ($${left} {BETWEEN|NOT BETWEEN} @${right} AND @${right})
    ($${left} {IN|NOT IN} (#${right}, @${right}))
    (@${left} {IN|NOT IN} (#${right}, #${right}, #${right}, #${right}, #${right}{|, NULL}))
  `);

export const SCALARS: Record<Result, readonly string[]> = {
  int: [
    ...choices("int"),
    ...lines(`
      ($int {+|-} $int) => ($0::BIGINT $1 $2)
      ($int * @int) => ($0::BIGINT * $1)
      ($int % $int) => ($0::BIGINT % nullif($1, 0))
      ($int DIV $int) => ($0::BIGINT // nullif($1, 0))
      {abs|- }($int) => $0($1::BIGINT)
      ($int & $int) => ($0::BIGINT & $1)
      bitxor($int, $int) => xor($0::BIGINT, $1)
      round($int, -1) => round($0::BIGINT, -1)
      {floor|ceil}($dec) => $0($1)::BIGINT
      {floor|ceil|round}($dbl) => $0($1)::BIGINT
      CAST($dec AS BIGINT) => trunc($0)::BIGINT
      TRY_CAST($dbl AS SMALLINT) => TRY_CAST(trunc($0) AS SMALLINT)
      TRY_CAST($int AS TINYINT)
      TRY_CAST(@text AS INT)
      CAST($bool AS INT)
      length($text) => strlen($0)
      char_length($text)
      instr($text, @text)
      {year|quarter|month|day|dayofyear|weekofyear}($date)
      {year|month|day|hour|minute|second}($time)
      dayofweek($time) => (dayofweek($0) + 1)
      date_part({'year'|'isoyear'|'quarter'|'month'|'week'|'day'|'dow'|'isodow'|'doy'|'hour'|'second'}, $time)
      yearweek($date, 3) => yearweek($0)
      datediff($date, $time) => date_diff('day', $1::DATE, $0)
      timestampdiff({DAY|HOUR}, $time, $time) => date_sub('$0', $1, $2)
      array_length($list)
      array_{min|max}($list) => list_$0($1)
      array_sum($list) => list_sum($0)::BIGINT
      ($list)[{1|2|5}]
    `),
  ],
  wide: ["@wide"],
  dec: [
    ...choices("dec").filter((form) => !form.startsWith("nullif")),
    ...lines(`
      ($dec {+|-} $dec) => ($0::DECIMAL(30,4) $1 $2)
      ($dec {+|-|*} @int) => ($0::DECIMAL(30,4) $1 $2)
      round(@dec * #dec, 3) => round($0::DECIMAL(20,3) * $1, 3)
      ($dec % @dec) => ($0 % nullif($1, 0))
      {abs|- }($dec)
      round($dec, {0|1|-1})
      truncate($dec, 1) => trunc($0, 1)
      TRY_CAST($dec AS DECIMAL({3,1|18,0|20,2}))
      CAST($int AS DECIMAL(24,2))
      coalesce($dec, @int)
    `),
  ],
  dbl: [
    ...choices("dbl"),
    ...lines(`
      ($dbl {+|-} $dbl)
      ($dbl {+|*} @int)
      ($dbl % @dbl) => ($0 % nullif($1, 0))
      {abs|- }($dbl)
      CAST($int AS DOUBLE)
    `),
  ],
  real: lines(`
    ($int / $int) => ($0 / nullif($1, 0))
    ($dbl / $dec) => ($0 / nullif($1, 0))
    {sqrt|cbrt|atan}(abs($dbl))
    {ln|log2|log10}(abs($dbl) + 1)
    pow(@dbl, {0|2|3})
    CAST($dec AS DOUBLE)
    EXTRACT(epoch FROM $time)
  `),
  text: [
    ...choices("text"),
    ...lines(`
      lower($text)
      upper($text) => upper(replace($0, 'ß', 'SS'))
      {trim|ltrim|rtrim}($text)
      {trim|ltrim|rtrim}($text, {'a'|'é😀'})
      reverse($text) => array_to_string(list_reverse(string_split($0, '')), '')
      concat($text, $text) => ($0 || $1)
      concat_ws('-', $text, @text, @int)
      substr($text, {1|2|4}{|, 0|, 1|, 3})
      {left|right}($text, {0|1|2|30})
      {lpad|rpad}($text, {0|2|5}, {'x'|'é😀'})
      repeat($text, {0|2})
      replace($text, {'a'|'😀'|' '}, @text)
      translate($text, 'aé', 'ü')
      regexp_replace($text, {'[a-c]+'|'^.'|'é.?'}, '_') => regexp_replace($0, $1, '_', 'g')
      regexp_extract($text, '(.)(b?)', {0|1|2})
      CAST({$int|$bool|$date} AS VARCHAR)
      CAST(CAST(@dec AS DECIMAL(38,3)) AS VARCHAR)
      bin($int) => bin($0::BIGINT)
      to_base64($text) => to_base64(encode($0))
      unhex(hex($text)) => $0
      date_format($time, {'%Y-%m-%d %H'|'%j %a %b'|'%y %p %f'}) => strftime($0, $1)
      {dayname|monthname}($date)
    `),
  ],
  bool: [
    ...(["int", "int", "dec", "dbl", "text", "text", "date", "time", "bool"] as const).flatMap((kind) => tests(kind)),
    ...[tests("int", "dec"), tests("dbl", "int"), tests("date", "time"), tests("time", "date")].flat(),
    ...Array.from({ length: 12 }, () => ["($bool {AND|OR} $bool)", "(NOT $bool)"]).flat(),
    ...choices("bool"),
    ...lines(`
      (@wide ${COMPARISON} {@wide|@int})
      ($bool {IS|IS NOT} {TRUE|FALSE})
      ($text {LIKE|NOT LIKE|ILIKE} {'a%'|'%b'|'%é%'|'_'|'a_b'|'%a%b%'|''|'%'})
      ($text LIKE @text)
      ($text REGEXP {'^a'|'[0-9]$'|'^.$'|'b+c?'}) => regexp_matches($0, $1)
      {starts_with|ends_with}($text, @text)
      array_contains($list, #int)
      arrays_overlap($list, [1, 2]) => list_has_any($0, [1, 2])
      array_contains_all($list, [1, 2]) => list_has_all($0, [1, 2])
      ((@int, @text) {=|!=} (@int, @text)) => (($0 = $3 AND $1 = $4) $2 TRUE)
    `),
  ],
  date: [
    ...choices("date"),
    ...lines(`
      CAST($time AS DATE)
      last_day($date)
      CAST($date {+|-} INTERVAL {1|11|13} {DAY|MONTH|YEAR} AS DATE)
      CAST(date_trunc({'week'|'month'|'quarter'|'year'}, $date) AS DATE)
    `),
  ],
  time: [
    ...choices("time"),
    ...lines(`
      CAST($date AS DATETIME)
      ($time {+|-} INTERVAL (@int) {SECOND|MINUTE|HOUR|DAY})
      ($time {+|-} INTERVAL {1|13} {WEEK|MONTH|YEAR})
      date_trunc({'second'|'minute'|'hour'|'day'|'week'|'month'|'year'}, $time) => date_trunc($0, $1)::TIMESTAMP
      convert_tz(@time, 'UTC', ${ZONE}) => timezone($1, timezone('UTC', $0))
      convert_tz(@time, ${ZONE}, 'UTC') => earlier_instant($0, $1)
    `),
  ],
  list: lines(`
    if($bool, $list, @list)
    [@int, $int]
    array_map(x -> x + @int, $list) => list_transform($1, lambda x: x::BIGINT + $0)
    array_filter(x -> x > @int, $list) => list_filter($1, lambda x: x > $0)
    reverse($list) => list_reverse($0)
    array_slice($list, 2, 2) => ($0)[2:3]
    array_sort($list) => list_sort($0, 'ASC', 'NULLS FIRST')
  `),
};

/** Of a wall-clock time that occurs twice, DuckDB takes the later and we the earlier. */
export const MACROS = `CREATE MACRO earlier_instant(wall, zone) AS coalesce(
  list_min(list_filter(
    list_transform([60, 30], lambda back: timezone('UTC', timezone(zone, wall)) - INTERVAL (back) MINUTE),
    lambda instant: timezone(zone, timezone('UTC', instant)) = wall)),
  timezone('UTC', timezone(zone, wall)))`;

/** `~` is where FILTER and OVER go. */
export const FRAME_AGGREGATES: readonly (readonly [Result, string])[] = [
  ["int", "count(*)~"],
  ["int", "count({$int|$text|$time})~"],
  ["int", "count_if($bool)~ => count(nullif($0, FALSE))~"],
  ["int", "sum($int)~ => (sum($0)~)::BIGINT"],
  ["int", "sum(CASE WHEN $bool THEN 1 ELSE 0 END)~ => (sum(if($0, 1, 0))~)::BIGINT"],
  // Beside a longer fraction, DuckDB would cut that fraction to the scale of a DECIMAL(38).
  ["dec", "sum($dec)~ => (sum($0)~)::DECIMAL(30,4)"],
  ["dbl", "sum($dbl)~"],
  ["real", "avg({$int|$dbl})~"],
  ["int", "count(DISTINCT {$int|$text|$dec|$dbl|$date|$bool|@wide})~"],
  ["real", "{var_pop|var_samp|stddev_pop|stddev_samp|median}({@int|@dbl})~"],
  ["real", "percentile_cont($dbl, {0|0.25|0.9|1})~ => quantile_cont($0, $1)~"],
  ["text", "{min|max}_by($text, @id)~ => arg_$0_null($1, $2)~"],
  ["bool", "{bool_and|bool_or}($bool)~"],
  ...(["int", "dec", "dbl", "text", "date", "time"] as const).map((kind) => [kind, `{min|max}($${kind})~`] as const),
];

export const AGGREGATES: typeof FRAME_AGGREGATES = [
  ...FRAME_AGGREGATES,
  ["int", "count(DISTINCT @int, $text)~ => count(DISTINCT if($0 IS NULL OR $1 IS NULL, NULL, row($0, $1)))~"],
  ["int", "sum(DISTINCT $int)~ => (sum(DISTINCT $0)~)::BIGINT"],
  ["real", "covar_pop(@int, @dbl)~"],
  ["text", "group_concat($text ORDER BY 1 {ASC|DESC})~ => string_agg($0, ',' ORDER BY $0 || '' $1)~"],
  ["list", "array_agg($int ORDER BY 1 {ASC|DESC})~ => array_agg($0 ORDER BY $0::BIGINT + 0 $1)~"],
];

/** Those of the first list depend on the order of rows that tie, and those of the second do not. */
export const BY_PLACE: typeof FRAME_AGGREGATES = [
  ["int", "row_number()~"],
  ["int", "ntile({1|3|50})~"],
  ["text", "{lag|lead}($text{|, 0|, 2})~"],
  ["dec", "{lag|lead}($dec IGNORE NULLS)~"],
  ["int", "{lag|lead}($int, {1|3}, #int)~ => $0($1::BIGINT, $2, $3)~"],
];
export const BY_RANK: typeof FRAME_AGGREGATES = [
  ["int", "{rank|dense_rank}()~"],
  ["real", "{percent_rank|cume_dist}()~"],
];
