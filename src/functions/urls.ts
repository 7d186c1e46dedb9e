import { invalid } from "../core/errors.js";
import { VARCHAR } from "../core/types.js";
import { toText } from "../expr/coerce.js";
import { call } from "../expr/expression.js";
import { ONE, textLiteral, textOf } from "../expr/literals.js";
import type { Family } from "./definition.js";
import { byKernel } from "./kernel-call.js";
import { groupOrNull } from "./patterns.js";
import { macro, scalar } from "./scalar.js";

/** What comes before each part of a URL, and then the part. */
const AUTHORITY = "^[A-Za-z][A-Za-z0-9+.-]*://";

const URL_PARTS = new Map([
  ["PROTOCOL", "^([A-Za-z][A-Za-z0-9+.-]*)://"],
  ["AUTHORITY", `${AUTHORITY}([^/?#]*)`],
  ["USERINFO", `${AUTHORITY}([^/?#]*)@`],
  ["HOST", `${AUTHORITY}(?:[^/?#]*@)?([[][^]/?#]*]|[^:/?#]*)`],
  ["PORT", `${AUTHORITY}[^/?#]*:([0-9]+)(?:[/?#]|$)`],
  ["PATH", `${AUTHORITY}[^/?#]*([^?#]*)`],
  ["FILE", `${AUTHORITY}[^/?#]*([^#]*)`],
  ["QUERY", "^[^?#]*[?]([^#]*)"],
  ["REF", "#(.*)"],
]);

export const urls: Family = {
  title: "URLs",
  functions: [
    scalar(
      "parse_url(url, part)",
      `One of the parts ${[...URL_PARTS.keys()].join(", ")}; NULL if it lacks that.`,
      ["parse_url('https://me@a.org:80/x?y=1', 'HOST')", "a.org"],
      ([url, part]) => {
        const pattern = URL_PARTS.get(textOf(part)?.toUpperCase() ?? "");
        if (!pattern) throw invalid(`The part of a URL is a constant: ${[...URL_PARTS.keys()].join(", ")}`);
        return groupOrNull(url, textLiteral(pattern), ONE);
      },
    ),
    macro(
      "url_extract_host(url)",
      "`parse_url(url, 'HOST')`.",
      ["url_extract_host('http://[::1]:80')", "[::1]"],
      "parse_url(url, 'HOST')",
    ),
    macro(
      "url_extract_parameter(url, name)",
      "The first value of a parameter in the query, as it is written.",
      ["url_extract_parameter('/x?a=1&b=2%20#c', 'b')", "2%20"],
      "substr(array_filter(p -> split_part(p, '=', 1) = name, split(parse_url(url, 'QUERY'), '&'))[1], char_length(name) + 2)",
    ),
    scalar(
      "url_encode(text)",
      "With `%XX` for each byte but letters, digits and `-._~`.",
      ["url_encode('é /')", "%C3%A9%20%2F"],
      ([text]) => call("url_encode", VARCHAR, [toText(text)]),
    ),
    scalar(
      "url_decode(text)",
      "With each `%XX` as its byte and `+` as a space. NULL if that is malformed, or no UTF-8.",
      ["url_decode('%C3%a9+')", "é "],
      ([text]) => call("url_decode", VARCHAR, [toText(text)]),
    ),
  ],
  implementations: { url_encode: byKernel("percentEncode"), url_decode: byKernel("percentDecode") },
};
