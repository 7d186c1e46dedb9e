import { notSupported } from "../../core/errors.js";
import { randomId } from "../../storage/random-id.js";
import type { Stores } from "../../storage/stores.js";
import { requireSetting, type Settings } from "../settings.js";
import { dlfCredentials } from "./dlf-credentials.js";
import { type RestRequest, signDefault, signOpenApi } from "./dlf-signers.js";

export interface Authorization {
  readonly headers: Readonly<Record<string, string>>;
  readonly secrets: readonly (string | undefined)[];
  /** Set if a refusal may be cured by loading the credentials again, which this brings about. */
  readonly revoke?: () => void;
}

export type Authenticator = (request: RestRequest, signal: AbortSignal | undefined) => Promise<Authorization>;

const DLF_SIGNERS = new Map([
  ["default", signDefault],
  ["openapi", signOpenApi],
]);

/** Built from the user's settings alone, so that a server cannot point it at a file or an address. */
export function createAuthenticator(settings: Settings, uri: string, stores: Stores): Authenticator {
  const provider = settings.get("token.provider")?.toLowerCase() ?? (settings.has("token") ? "bear" : undefined);
  if (provider === undefined) return async () => ({ headers: {}, secrets: [] });
  if (provider === "dlf") return dlfAuthenticator(settings, uri, stores);
  if (provider !== "bear" && provider !== "bearer") {
    throw notSupported(`The token.provider ${provider}`, "Use bear or dlf.");
  }
  const token = requireSetting(settings, "token");
  return async () => ({ headers: { authorization: `Bearer ${token}` }, secrets: [token] });
}

function dlfAuthenticator(settings: Settings, uri: string, stores: Stores): Authenticator {
  const algorithm =
    settings.get("dlf.signing-algorithm")?.toLowerCase() ?? (/dlfnext/i.test(uri) ? "openapi" : "default");
  const sign = DLF_SIGNERS.get(algorithm);
  if (!sign) {
    throw notSupported(`The dlf.signing-algorithm ${algorithm}`, "Use default or openapi.");
  }
  const inUri = /(?:pre-)?([a-z]+-[a-z]+(?:-\d+)?)/.exec(uri)?.[1] ?? (sign === signOpenApi ? "" : undefined);
  const region = settings.get("dlf.region") ?? inUri ?? requireSetting(settings, "dlf.region");
  const lease = dlfCredentials(settings, stores);
  return async (request, signal) => {
    const credentials = await lease.current(signal);
    const headers = await sign(request, { credentials, region, now: new Date(), nonce: randomId() });
    return { headers, secrets: Object.values(credentials), revoke: () => lease.revoke(credentials) };
  };
}
