import type { Storage } from "./storage.js";

/** How to reach remote stores: the `storage` option of `open`. */
export interface StorageOptions {
  /** For `s3://` and `oss://`: the service's URL, if it is not the one that the region implies. */
  readonly endpoint?: string;
  readonly region?: string;
  readonly accessKeyId?: string;
  readonly secretAccessKey?: string;
  readonly sessionToken?: string;
  /** Sends no credentials, even if the environment has some. */
  readonly anonymous?: boolean;
  /** Names the bucket in the path and not in the host. The default for an S3 endpoint outside Amazon and Alibaba. */
  readonly pathStyle?: boolean;
  /** For `hdfs://`, whose own port does not speak HTTP: the NameNode's web address. */
  readonly hdfsEndpoint?: string;
  readonly hdfsUser?: string;
  readonly hdfsDelegationToken?: string;
  /** Further attempts after a request fails in a way that may pass. 4 by default. */
  readonly retries?: number;
  /** How long a request may go without progress. 30,000 by default. */
  readonly timeoutMs?: number;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export type Transport = (url: string, init: RequestInit) => Promise<Response>;

/** What the runtime adds to the portable bundle. */
export interface StorageHost {
  /** Serves paths without a scheme, and `file:` URLs. */
  readonly files?: Storage;
  /** Serves `opfs://` URLs that start with this directory. */
  readonly originFiles?: (directory: string) => Storage;
  readonly environment?: Environment;
  /** Used in place of the global `fetch`. */
  readonly fetch?: Transport;
  /** Sends a body to an HDFS DataNode, where `fetch` cannot. */
  readonly upload?: Transport;
}

/** `extra` over `base`. A key, its secret and its token belong together, so they come from one or the other. */
export function overlayOptions(base: StorageOptions, extra: StorageOptions): StorageOptions {
  const { accessKeyId, secretAccessKey, sessionToken } = extra.accessKeyId || extra.secretAccessKey ? extra : base;
  const given = Object.entries(extra).filter(([, value]) => value !== undefined && value !== "");
  return { ...base, ...Object.fromEntries(given), accessKeyId, secretAccessKey, sessionToken };
}
