// The two ways of signing a request to Alibaba Cloud's Data Lake Formation.
import { base64Text, hexText } from "../../core/byte-text.js";

export interface DlfCredentials {
  readonly accessKeyId: string;
  readonly accessKeySecret: string;
  readonly securityToken?: string;
}

export interface RestRequest {
  readonly method: string;
  /** From `/v1` on, escaped with `formEncode`. */
  readonly path: string;
  /** Not escaped. */
  readonly query: Readonly<Record<string, string>>;
  /** `content-md5` and `content-type`, for a request with a body. */
  readonly bodyHeaders?: Readonly<Record<string, string>>;
}

export interface SigningContext {
  readonly credentials: DlfCredentials;
  readonly region: string;
  readonly now: Date;
  readonly nonce: string;
}

/** Gives the headers to send. */
export type DlfSigner = (request: RestRequest, context: SigningContext) => Promise<Record<string, string>>;

const ALGORITHM = "DLF4-HMAC-SHA256";
const UNSIGNED = "UNSIGNED-PAYLOAD";

const encoder = new TextEncoder();

/** As Java's URLEncoder does it. */
export function formEncode(text: string): string {
  return `${new URLSearchParams({ "": text })}`.slice(1);
}

export const signDefault: DlfSigner = async ({ method, path, query, bodyHeaders }, { credentials, region, now }) => {
  const time = now.toISOString().replace(/[-:]|\.\d+/g, "");
  const headers = {
    ...bodyHeaders,
    "x-dlf-date": time,
    "x-dlf-content-sha256": UNSIGNED,
    "x-dlf-version": "v1",
    ...(credentials.securityToken && { "x-dlf-security-token": credentials.securityToken }),
  };
  const canonical = [method, path, canonicalQuery(query, formEncode), ...headerLines(headers), UNSIGNED].join("\n");
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", encoder.encode(canonical)));
  const scope = [time.slice(0, 8), region, "DlfNext", "aliyun_v4_request"];
  let signature = encoder.encode(`aliyun_v4${credentials.accessKeySecret}`);
  for (const text of [...scope, [ALGORITHM, time, scope.join("/"), hexText(digest)].join("\n")]) {
    signature = await hmac("SHA-256", signature, text);
  }
  const credential = [credentials.accessKeyId, ...scope].join("/");
  return { ...headers, authorization: `${ALGORITHM} Credential=${credential},Signature=${hexText(signature)}` };
};

export const signOpenApi: DlfSigner = async ({ method, path, query, bodyHeaders }, { credentials, now, nonce }) => {
  const standard: Record<string, string> = { ...bodyHeaders, accept: "application/json", date: now.toUTCString() };
  const own = {
    "x-acs-signature-method": "HMAC-SHA1",
    "x-acs-signature-nonce": nonce,
    "x-acs-signature-version": "1.0",
    "x-acs-version": "2026-01-18",
    ...(credentials.securityToken && { "x-acs-security-token": credentials.securityToken }),
  };
  const search = canonicalQuery(query, (value) => value);
  const resource = decodeURIComponent(path.replaceAll("+", " ")) + (search && `?${search}`);
  const values = ["accept", "content-md5", "content-type", "date"].map((name) => standard[name] ?? "");
  const text = [method, ...values, ...headerLines(own), resource].join("\n");
  const signature = await hmac("SHA-1", encoder.encode(credentials.accessKeySecret), text);
  return { ...standard, ...own, authorization: `acs ${credentials.accessKeyId}:${base64Text(signature)}` };
};

function canonicalQuery(query: RestRequest["query"], encode: (value: string) => string): string {
  const names = Object.keys(query).sort();
  return names.map((name) => (query[name] === "" ? name : `${name}=${encode(query[name])}`)).join("&");
}

function headerLines(headers: Readonly<Record<string, string>>): string[] {
  const names = Object.keys(headers).sort();
  return names.map((name) => `${name}:${headers[name]}`);
}

async function hmac(hash: string, secret: Uint8Array<ArrayBuffer>, text: string): Promise<Uint8Array<ArrayBuffer>> {
  const key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(text)));
}
