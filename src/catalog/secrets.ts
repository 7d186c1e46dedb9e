// Keeps the secrets among a catalog's or a stream's properties from being shown or stored.
import { invalid, VarietalError } from "../core/errors.js";
import type { Environment } from "../storage/options.js";
import { schemeOf } from "../storage/stores.js";
import { withoutSecrets } from "../storage/urls.js";

/** The PROPERTIES of CREATE EXTERNAL CATALOG. */
export type CatalogProperties = Readonly<Record<string, string>>;

const SECRET_KEY =
  /^(?!.*(ssl\..*\.(location|type)|credentials\.source)$).*?(secret|passw|pwd|credential|key|jaas|user\.info|token\s*$|(^|\.)(header|sas)\.)/is;
const LOCATION_KEY = /(^|\.)(warehouse|uri|rest\.url)$/i;
const ADDRESS_KEY = /(uri|url|endpoint|address)$/i;
const REFERENCE = /^\$\{(?:env:)?([A-Za-z_]\w*)\}$/;

/** Settings are trimmed before use, and an address may leave out its scheme. `value` itself if it has no secret. */
function withoutUrlSecrets(key: string, value: string): string {
  const url = value.trim();
  const scheme = ADDRESS_KEY.test(key) && !url.includes("://") ? "https://" : "";
  const safe = withoutSecrets(scheme + url).slice(scheme.length);
  return safe === url ? value : safe;
}

export function isLiteralSecret(key: string, value: string): boolean {
  return value !== "" && !REFERENCE.test(value) && (SECRET_KEY.test(key) || withoutUrlSecrets(key, value) !== value);
}

function mapValues(properties: CatalogProperties, change: (value: string, key: string) => string): CatalogProperties {
  return Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, change(value, key)]));
}

/** For showing. A reference to a variable is no secret, and stays. */
export function redactProperties(properties: CatalogProperties): CatalogProperties {
  return mapValues(properties, (value, key) => {
    if (!isLiteralSecret(key, value)) return value;
    return SECRET_KEY.test(key) ? "******" : withoutUrlSecrets(key, value);
  });
}

/**
 * For storing. A secret that was written out becomes a reference to a variable named after the catalog and the property.
 * `variables` gives those names by property, so that the user can be told to set them for the next time.
 */
export function storableProperties(
  catalog: string,
  properties: CatalogProperties,
): { properties: CatalogProperties; variables: ReadonlyMap<string, string> } {
  const variables = new Map<string, string>();
  const stored = mapValues(properties, (value, key) => {
    if (!isLiteralSecret(key, value)) return value;
    if (!SECRET_KEY.test(key) && !LOCATION_KEY.test(key)) return withoutUrlSecrets(key, value);
    variables.set(key, `VARIETAL_${catalog}_${key}`.replace(/\W/g, "_").toUpperCase());
    return `\${${variables.get(key)}}`;
  });
  return { properties: stored, variables };
}

/** Replaces `${NAME}`, only where the value is never shown: otherwise an error could print any variable. */
export function resolveReferences(
  properties: CatalogProperties,
  environment: Environment,
  owner = "catalog",
): CatalogProperties {
  return mapValues(properties, (value, key) => {
    const variable = REFERENCE.exec(value)?.[1];
    if (variable === undefined) return value;
    const resolved = environment[variable];
    if (typeof resolved !== "string" || resolved === "") {
      throw new VarietalError("ACCESS_DENIED", `The ${owner}'s ${key} is read from ${variable}, which is not set`, {
        hint: `Set that environment variable, or define the ${owner} again.`,
      });
    }
    if (SECRET_KEY.test(key) || (LOCATION_KEY.test(key) && schemeOf(resolved).startsWith("http"))) return resolved;
    throw invalid(
      `The ${owner}'s ${key} cannot be read from the environment`,
      "Only secrets and signed HTTP URLs can.",
    );
  });
}
