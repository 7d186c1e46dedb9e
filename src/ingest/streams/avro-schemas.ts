// The schemas of Avro messages: one that is given, or those of a schema registry.
import { base64Text } from "../../core/byte-text.js";
import { VarietalError } from "../../core/errors.js";
import { RecentMap } from "../../core/recent-map.js";
import { type AvroProgram, compileAvro } from "../../formats/avro/program.js";
import { type AvroType, parseAvroSchema } from "../../formats/avro/schema.js";
import { Exchange } from "../../storage/remote/http-client.js";
import { baseUrl, decodePercents, parseHttpUrl } from "../../storage/urls.js";
import type { MessageFormat } from "./source.js";

/** A zero, and then the schema's id in four bytes, the highest first. */
export const FRAME_BYTES = 5;

const REMEMBERED_SCHEMAS = 1000;
/** The registry's own code. A 404 without it comes from a wrong URL, which is no fault of the message. */
const SCHEMA_NOT_FOUND = 40403;

interface Registered {
  readonly schema: string;
  readonly schemaType?: string;
  readonly references?: readonly { readonly subject: string; readonly version: number }[];
  readonly error_code?: number;
}

export function schemaIdOf(bytes: Uint8Array): number | undefined {
  if (bytes.length < FRAME_BYTES || bytes[0] !== 0) return undefined;
  return ((bytes[1] << 24) | (bytes[2] << 16) | (bytes[3] << 8) | bytes[4]) >>> 0;
}

/** A program whose one column is the whole record. The texts before the last define the types that it refers to. */
export function compileMessageSchema(texts: readonly string[]): AvroProgram {
  const { branches } = parseAvroSchema(`[${texts}]`) as AvroType & { kind: "union" };
  const schema = branches.at(-1);
  if (schema?.kind !== "record") throw new VarietalError("BAD_AVRO", "The Avro schema is not that of a record");
  return compileAvro(schema, true);
}

export class SchemaRegistry {
  readonly #programs = new RecentMap<number, AvroProgram | string>(REMEMBERED_SCHEMAS);
  readonly #url: string;
  readonly #headers: Record<string, string> = {};

  constructor({ url, userInfo }: NonNullable<MessageFormat["schemaRegistry"]>) {
    const { username, password } = parseHttpUrl(`${url}`, "schema registry's URL");
    const user = userInfo ?? (username && decodePercents(`${username}:${password}`));
    this.#url = baseUrl(url, "schema registry's URL");
    if (user) this.#headers.authorization = `Basic ${base64Text(new TextEncoder().encode(user))}`;
  }

  /** Text says why no message with this id can be read. It throws if the registry cannot tell. */
  async programOf(id: number, signal: AbortSignal): Promise<AvroProgram | string> {
    const known = this.#programs.get(id);
    if (known) return known;
    const found = await this.#get(`schemas/ids/${id}`, signal);
    if (!found) return `The schema registry has no schema ${id}`;
    if ((found.schemaType ?? "AVRO") !== "AVRO") return this.#programs.set(id, `The schema ${id} is not Avro`);
    const texts = await this.#withReferences(found, new Set(), signal);
    try {
      return this.#programs.set(id, compileMessageSchema(texts));
    } catch (error) {
      if (!(error instanceof VarietalError)) throw error;
      return this.#programs.set(id, error.reason);
    }
  }

  async #withReferences({ schema, references }: Registered, seen: Set<string>, signal: AbortSignal): Promise<string[]> {
    const texts: string[] = [];
    for (const { subject, version } of references ?? []) {
      const path = `subjects/${encodeURIComponent(subject)}/versions/${Number(version)}`;
      const referred = !seen.has(path) && seen.add(path) && (await this.#get(path, signal));
      if (referred) texts.push(...(await this.#withReferences(referred, seen, signal)));
    }
    return [...texts, schema];
  }

  #get(path: string, signal: AbortSignal): Promise<Registered | undefined> {
    // The consumer does the retrying.
    const exchange = new Exchange(this.#url, { retries: 0 }, signal);
    return exchange.retrying(async () => {
      const reply = await exchange.send({ url: `${this.#url}/${path}`, headers: this.#headers });
      const body = await reply.json<Registered>();
      if (reply.ok && typeof body.schema === "string") return body as Registered;
      if (body.error_code === SCHEMA_NOT_FOUND) return undefined;
      throw reply.refusal("no schema");
    });
  }
}
