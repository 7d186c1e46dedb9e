// Reads an external catalog's properties, which StarRocks, Paimon and Hadoop each name in their own way.
import { invalid, notSupported } from "../core/errors.js";
import type { StorageOptions } from "../storage/options.js";
import { type Stores, schemeOf } from "../storage/stores.js";
import type { CatalogProperties } from "./secrets.js";

/** A catalog's properties under Paimon's own names. */
export type Settings = ReadonlyMap<string, string>;

/** For each storage option, its names in StarRocks, in Paimon and in Hadoop. The first that is set wins. */
const STORAGE_KEYS = {
  endpoint: [
    "dlf.oss-endpoint",
    "aws.s3.endpoint",
    "aliyun.oss.endpoint",
    "s3.endpoint",
    "fs.oss.endpoint",
    "fs.s3a.endpoint",
  ],
  region: ["aws.s3.region", "aliyun.oss.region", "s3.region", "fs.oss.region", "fs.s3a.endpoint.region"],
  accessKeyId: [
    "aws.s3.access_key",
    "aliyun.oss.access_key",
    "s3.access-key",
    "s3.access.key",
    "fs.oss.accessKeyId",
    "fs.s3a.access.key",
  ],
  secretAccessKey: [
    "aws.s3.secret_key",
    "aliyun.oss.secret_key",
    "s3.secret-key",
    "s3.secret.key",
    "fs.oss.accessKeySecret",
    "fs.s3a.secret.key",
  ],
  sessionToken: [
    "aws.s3.session_token",
    "aliyun.oss.sts_token",
    "s3.session-token",
    "s3.session.token",
    "fs.oss.securityToken",
    "fs.s3a.session.token",
  ],
  pathStyle: ["aws.s3.enable_path_style_access", "s3.path.style.access", "fs.s3a.path.style.access"],
  useTls: ["aws.s3.enable_ssl", "s3.connection.ssl.enabled", "fs.s3a.connection.ssl.enabled"],
  hdfsEndpoint: ["dfs.namenode.http-address"],
  hdfsUser: ["hadoop.username", "username"],
  hdfsDelegationToken: ["hadoop.delegation-token"],
} as const;

/** Ways of signing in that would otherwise be skipped in silence. */
const UNSUPPORTED_AUTHENTICATION = ["aws.s3.use_instance_profile", "aws.s3.iam_role_arn", "hadoop.kerberos.principal"];

export function parseSettings(properties: CatalogProperties): Settings {
  const entries = Object.entries(properties).map(([key, value]) => {
    const name = key.replace(/^paimon\.option\.|^paimon\.catalog\.(?=warehouse$)/, "");
    return [name, value.trim()] as const;
  });
  const settings = new Map(entries.filter(([, value]) => value !== ""));
  const refused = UNSUPPORTED_AUTHENTICATION.find((key) => (settings.get(key) ?? "false").toLowerCase() !== "false");
  if (refused) {
    throw notSupported(
      `The catalog property ${refused}`,
      "Give an access key, or for HDFS a delegation token, in the properties or the environment.",
    );
  }
  return settings;
}

/** A stored definition must mean the same in any working directory. */
export function withAbsoluteWarehouse(properties: CatalogProperties, stores: Stores): CatalogProperties {
  if (parseSettings(properties).get("paimon.catalog.type")?.toLowerCase() !== "filesystem") return properties;
  const entries = Object.entries(properties).map(([key, value]) => {
    const location = value.trim();
    if (!/(^|\.)warehouse$/.test(key) || !/^[^$]/.test(location) || schemeOf(location) !== "file") return [key, value];
    const { storage, path } = stores.resolve(location);
    return [key, storage.localPath?.(path) ?? value];
  });
  return Object.fromEntries(entries);
}

export function requireSetting(settings: Settings, key: string, shownAs = key): string {
  const value = settings.get(key);
  if (value === undefined) throw invalid(`The catalog needs the property ${shownAs}`);
  return value;
}

export function flagOf(value: string | undefined): boolean | undefined {
  return value === undefined ? undefined : value.toLowerCase() === "true";
}

export function storageOptionsOf(settings: Settings): StorageOptions {
  const { useTls, pathStyle, endpoint, ...texts } = Object.fromEntries(
    Object.entries(STORAGE_KEYS).map(([option, keys]) => [option, keys.map((key) => settings.get(key)).find(Boolean)]),
  );
  const isPlainHttp = endpoint && !endpoint.includes("://") && flagOf(useTls) === false;
  return { ...texts, endpoint: isPlainHttp ? `http://${endpoint}` : endpoint, pathStyle: flagOf(pathStyle) };
}

/** A JSON object of settings. A null in it stays, since it takes an earlier value away. */
export function entriesOf(json: unknown): [string, string | null][] {
  return Object.entries(json ?? {}).map(([key, value]) => [key, value === null ? null : `${value}`]);
}

/** Later layers win. */
export function layerSettings(...layers: Iterable<readonly [string, string | null]>[]): Settings {
  const merged = [...new Map(layers.flatMap((layer) => [...layer]))];
  return new Map(merged.filter((entry): entry is [string, string] => entry[1] !== null));
}
