import { notSupported, VarietalError } from "../../core/errors.js";
import { type Grant, Lease } from "../../storage/lease.js";
import { readText } from "../../storage/small-files.js";
import { asDirectory, describeLocation } from "../../storage/storage.js";
import type { Stores } from "../../storage/stores.js";
import { baseUrl } from "../../storage/urls.js";
import { requireSetting, type Settings } from "../settings.js";
import type { DlfCredentials } from "./dlf-signers.js";

/** An ECS instance's own metadata service. It is asked only under `dlf.token-loader` = `ecs`. */
const ECS_METADATA_URL = "http://100.100.100.200/latest/meta-data/Ram/security-credentials/";

/** The key that signs for DLF: from the instance's role, from a file that something else renews, or as given. */
export function dlfCredentials(settings: Settings, stores: Stores): Lease<DlfCredentials> {
  const loader = settings.get("dlf.token-loader") ?? (settings.has("dlf.token-path") ? "local_file" : undefined);
  if (loader === "ecs") {
    const url = asDirectory(
      baseUrl(settings.get("dlf.token-ecs-metadata-url") ?? ECS_METADATA_URL, "ECS metadata URL"),
    );
    return new Lease(async () => {
      const role = settings.get("dlf.token-ecs-role-name") ?? (await fetchText(stores, url)).trim();
      return parseToken(await fetchText(stores, url + encodeURIComponent(role)), url);
    });
  }
  if (loader === "local_file") {
    const file = stores.resolve(requireSetting(settings, "dlf.token-path"));
    return new Lease(async () => parseToken(await readText(file), describeLocation(file)));
  }
  if (loader !== undefined) {
    throw notSupported(`The dlf.token-loader ${loader}`, "Use ecs or local_file.");
  }
  const value = {
    accessKeyId: requireSetting(settings, "dlf.access-key-id", "dlf.access-key-id, dlf.token-path or dlf.token-loader"),
    accessKeySecret: requireSetting(settings, "dlf.access-key-secret"),
    securityToken: settings.get("dlf.security-token"),
  };
  return new Lease(async () => ({ value, expiresAtMs: Number.POSITIVE_INFINITY }));
}

function fetchText(stores: Stores, url: string): Promise<string> {
  const exchange = stores.exchange(url);
  return exchange.retrying(async () => {
    const reply = await exchange.send({ url });
    if (!reply.ok) throw reply.refusal("", "Give the instance a RAM role.");
    return reply.text();
  });
}

function parseToken(text: string, source: string): Grant<DlfCredentials> {
  let token: Record<string, string | undefined> = {};
  try {
    token = { ...JSON.parse(text) };
  } catch {
    // The parser's message would quote the token.
  }
  const { AccessKeyId: accessKeyId, AccessKeySecret: accessKeySecret, SecurityToken, Expiration = "" } = token;
  if (!accessKeyId || !accessKeySecret) {
    throw new VarietalError("ACCESS_DENIED", "The DLF token is not JSON with an AccessKeyId and an AccessKeySecret", {
      file: source,
    });
  }
  const value = { accessKeyId, accessKeySecret, securityToken: SecurityToken };
  return { value, expiresAtMs: Date.parse(Expiration) || Number.POSITIVE_INFINITY };
}
