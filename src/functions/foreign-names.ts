// Functions of other engines, and of StarRocks, that are written differently here.

/** A pattern of whole names, and what to write. */
const SPELLINGS: readonly (readonly [names: string, instead: string])[] = [
  ["strftime|to_char|format_?datetime", "date_format(time, '%Y-%m-%d %H:%i:%s')"],
  ["jodatime_format", "toDateTime(time, pattern, zone)"],
  ["strptime|str_to_jodatime", "str_to_date(text, format)"],
  ["epoch_ms|from_unixtime_ms", "to_datetime(milliseconds, 3)"],
  ["epoch", "unix_timestamp(time)"],
  ["time_bucket", "time_slice(time, INTERVAL 5 MINUTE)"],
  ["today", "curdate()"],
  ["len|size|json_array_length", "array_length(array)"],
  ["list|collect_list|array_agg_distinct", "array_agg([DISTINCT] a)"],
  ["list_transform", "array_map(x -> …, array)"],
  ["array_to_string", "array_join(array, separator)"],
  ["str(ing)?_split", "split(text, delimiter)"],
  ["any", "array_contains(array, a)"],
  ["arg_?m(in|ax)|expr_?m(in|ax)|first|last", "min_by(a, key) or max_by(a, key)"],
  [".*quantile.*|approx_percentile", "percentile_cont(a, 0.5) or percentile_approx(a, 0.5)"],
  ["uniq.*|.*bitmap.*|hll_hash|ds_hll.*", "count(DISTINCT a) or approx_count_distinct(a)"],
  ["approx_top_k|histogram", "GROUP BY a ORDER BY count(*) DESC"],
  ["(sum|avg|min|max)_?if", "sum(a) FILTER (WHERE …)"],
  ["json_extract.*|json_value", "a.key, or get_json_string(json, path)"],
  ["(json_)?type(of)?", "variant_typeof(a)"],
  ["regexp_matches", "text REGEXP pattern"],
  ["xx_?hash.*|hash|crc32", "xx_hash64(text), which gives other values"],
  ["trunc", "truncate(a, places)"],
];

/** `name` is in lower case. */
export function hintForForeignName(name: string): string | undefined {
  const spelling = SPELLINGS.find(([names]) => new RegExp(`^(${names})$`).test(name));
  return spelling && `Write ${spelling[1]}.`;
}
