import { invalid } from "../../core/errors.js";
import { type Environment, overlayOptions, type StorageOptions } from "../options.js";
import { parseHttpUrl } from "../urls.js";

export interface S3Settings {
  /** The URL to which `/key` is appended. */
  readonly bucketUrl: string;
  readonly region: string;
  /** Undefined for anonymous access. */
  readonly credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
}

function fromEnvironment(environment: Environment, isOss: boolean): StorageOptions {
  const keys = {
    accessKeyId: environment.AWS_ACCESS_KEY_ID,
    secretAccessKey: environment.AWS_SECRET_ACCESS_KEY,
    sessionToken: environment.AWS_SESSION_TOKEN,
  };
  if (!isOss) {
    const endpoint = environment.AWS_ENDPOINT_URL_S3 || environment.AWS_ENDPOINT_URL;
    return { ...keys, endpoint, region: environment.AWS_REGION || environment.AWS_DEFAULT_REGION };
  }
  return overlayOptions(keys, {
    accessKeyId: environment.OSS_ACCESS_KEY_ID,
    secretAccessKey: environment.OSS_ACCESS_KEY_SECRET,
    sessionToken: environment.OSS_SESSION_TOKEN,
    endpoint: environment.OSS_ENDPOINT,
    region: environment.OSS_REGION,
  });
}

/** Where a bucket is and how to sign for it: the options, then the environment, then the service's defaults. */
export function s3Settings(
  bucket: string,
  isOss: boolean,
  given: StorageOptions,
  environment: Environment,
): S3Settings {
  const options = overlayOptions(fromEnvironment(environment, isOss), given);
  const url = parseHttpUrl(options.endpoint || defaultEndpoint(isOss, options.region), "storage endpoint");
  const named = /^(?:s3[.-])?(?:oss-)?([a-z]+(?:-[a-z0-9]+)+?)(?:-internal)?\.(?:amazonaws|aliyuncs)\.com/.exec(
    url.host,
  );
  const region = options.region || named?.[1] || "us-east-1";

  // A dot in the bucket's name would fall outside the service's certificate, and an address takes no subdomain.
  const canBeHost = /^[a-z0-9-]+$/.test(bucket) && !/^([\d.]+|\[.*\]|localhost)$/.test(url.hostname);
  const pathStyle = options.pathStyle ?? !(isOss || /\.(amazonaws|aliyuncs)\.com(\.cn)?$/.test(url.hostname));
  const prefix = url.pathname.replace(/\/+$/, "");
  const bucketUrl =
    pathStyle || !canBeHost ? `${url.origin}${prefix}/${bucket}` : `${url.protocol}//${bucket}.${url.host}${prefix}`;

  const { accessKeyId, secretAccessKey, sessionToken, anonymous } = options;
  if (anonymous || !(accessKeyId || secretAccessKey)) return { bucketUrl, region };
  if (accessKeyId && secretAccessKey) {
    return { bucketUrl, region, credentials: { accessKeyId, secretAccessKey, sessionToken } };
  }
  throw invalid("An access key id and its secret must be given together");
}

function defaultEndpoint(isOss: boolean, region: string | undefined): string {
  if (region && !/^[a-z0-9-]+$/.test(region)) {
    throw invalid(`'${region}' is not the name of a region`);
  }
  if (!isOss) return `s3.${region || "us-east-1"}.amazonaws.com${region?.startsWith("cn-") ? ".cn" : ""}`;
  if (region) return `oss-${region.replace(/^oss-/, "")}.aliyuncs.com`;
  throw invalid(
    "OSS needs an endpoint or a region",
    "Set storage.endpoint, the catalog's aliyun.oss.endpoint, or OSS_ENDPOINT.",
  );
}
