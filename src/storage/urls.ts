import { invalid, VarietalError } from "../core/errors.js";

/** A location with no user, password or, for HTTP, query: safe to show, even if it is not a valid URL. */
export function withoutSecrets(location: string): string {
  // A colon that no port follows starts a password, which may hold slashes if it was not escaped.
  const password = /^([^/]+:\/\/)[^/:[]*:(?!\d*(?:[/?#]|$)).*@/s;
  const anonymous = location.replace(password, "$1").replace(/^([^/]+:\/\/)[^/?#]*@/, "$1");
  return anonymous.replace(/^(https?:[^?#]*).*/is, "$1");
}

/** An HTTP URL. Without a scheme it is taken as HTTPS, as endpoints are often written. */
export function parseHttpUrl(text: string, what: string): URL {
  const full = text.includes("://") ? text : `https://${text}`;
  if (/^https?:/i.test(full) && URL.canParse(full)) return new URL(full);
  throw invalid(
    `The ${what} is not a valid HTTP URL`,
    "Write it as https://host:port/path, and escape special characters in a password.",
  );
}

/** The URL of a service, to which paths can be appended. */
export function baseUrl(text: string, what: string): string {
  const { origin, pathname } = parseHttpUrl(text, what);
  return origin + pathname.replace(/\/+$/, "");
}

/** Escapes a path for a URL. Dot segments are refused, since a URL would resolve them and name another file. */
export function encodePath(path: string): string {
  if (/(^|\/)\.\.?(\/|$)|\p{Surrogate}/u.test(path)) {
    throw new VarietalError("INVALID_ARGUMENT", "A remote path cannot hold . or .. segments, or broken Unicode", {
      file: path,
    });
  }
  return path.split("/").map(encodeURIComponent).join("/");
}

/** Leaves out parameters that are undefined. A space is `%20`, which every server reads alike. */
export function encodeQuery(parameters: Readonly<Record<string, string | number | undefined>>): string {
  const present = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return `${new URLSearchParams(present.map(([name, value]) => [name, `${value}`]))}`.replaceAll("+", "%20");
}

/** Text that is not validly escaped is taken as it stands. */
export function decodePercents(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
