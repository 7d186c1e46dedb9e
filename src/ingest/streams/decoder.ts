// Messages as the records of a batch.

import type { TableState } from "../../catalog/table-state.js";
import type { Arena } from "../../core/arena.js";
import { invalid } from "../../core/errors.js";
import { BIGINT } from "../../core/types.js";
import { type Flat, flat } from "../../core/vector.js";
import type { Execution } from "../../exec/execution.js";
import { takeFlat } from "../../expr/vectors.js";
import type { AvroProgram } from "../../formats/avro/program.js";
import { Tape, variantsOf } from "../../formats/variant/tape.js";
import { checkReadOptions } from "../../segment/read-options.js";
import type { BatchRecords } from "../realtime/prepare.js";
import { vectorRecords } from "../realtime/taped-records.js";
import { compileMessageSchema, SchemaRegistry, schemaIdOf } from "./avro-schemas.js";
import { Decoding, type ProgramOf } from "./decode.js";
import type { Messages } from "./messages.js";
import type { MessageFormat } from "./source.js";

const METADATA_COLUMN = /^__(?:key$|header\$(.*)|metadata\$(offset|partition|recordTimestamp)$)/s;
const CSV_OPTIONS = ["names", "delimiter", "quote", "escape", "nullText", "multiValueDelimiter"];
const textDecoder = new TextDecoder();

/** Why a message, by its number, gives no row. The text is the record, where that was made. */
export type Failures = ReadonlyMap<number, { readonly reason: string; readonly text?: string }>;

export class Decoder {
  readonly #registry: SchemaRegistry | undefined;
  readonly #program: AvroProgram | undefined;

  constructor(private readonly options: MessageFormat) {
    const { format = "json", csv, schema, schemaRegistry } = options;
    if (!["json", "csv", "avro"].includes(format)) throw invalid("format must be 'json', 'csv' or 'avro'");
    if (format === "csv" ? !csv?.names : csv) throw invalid("format: 'csv' and csv.names go together");
    if (Object.keys(csv ?? {}).some((name) => !CSV_OPTIONS.includes(name)))
      throw invalid(`A stream's csv options are ${CSV_OPTIONS.join(", ")}`);
    checkReadOptions({ csv });
    if (csv && new Set(csv.names.map((name) => name.toLowerCase())).size < csv.names.length)
      throw invalid("csv.names holds a name twice");
    if (format === "avro" ? !schema === !schemaRegistry : schema || schemaRegistry)
      throw invalid("format: 'avro' goes with either schema or schemaRegistry");
    this.#registry = schemaRegistry && new SchemaRegistry(schemaRegistry);
    if (schema) this.#program = compileMessageSchema([typeof schema === "string" ? schema : JSON.stringify(schema)]);
  }

  /** `onFailures` is awaited before the rows are logged. */
  async rowsOf(
    messages: Messages,
    signal: AbortSignal,
    onFailures: (failures: Failures) => Promise<void>,
  ): Promise<(execution: Execution, state: TableState) => Promise<BatchRecords>> {
    const { options } = this;
    const programOf = await this.#programsOf(messages, signal);
    return async (execution, { definition }) => {
      const { arena } = execution;
      const { columns, failures } = new Decoding(arena, messages, options, programOf);
      for (const { name, type } of options.metadata ? definition.columns : []) {
        if (METADATA_COLUMN.test(name))
          columns.push([name, metadataOf(arena, messages, name, type.kind === "VARBINARY")]);
      }
      const good: number[] = [];
      for (let message = 0; message < messages.count; message++) if (!failures.has(message)) good.push(message);
      const rows = { address: arena.copyInWords(good), count: good.length };
      const numbers = flat(BIGINT, good.length, arena.allocateZeroed(8 * good.length));
      const { u32 } = arena.runtime;
      for (let row = 0; row < good.length; row++) u32[(numbers.data >>> 2) + 2 * row] = good[row];
      const kept = columns.map(([name, values]) => [name, takeFlat(arena, values, rows)] as const);
      const { ids, plan } = vectorRecords(execution, [...kept, ["\0message", numbers]], messages.byteCount);
      return {
        ids,
        plan: { root: plan.root, outputs: plan.outputs.slice(0, -1) },
        isText: options.format === "csv",
        separator: options.csv?.multiValueDelimiter,
        source: { position: plan.outputs[kept.length].expr, locate: async (number) => ({ row: Number(number) }) },
        skips: () => true,
        maxRejected: Number.POSITIVE_INFINITY,
        onRejects: ({ records }) =>
          onFailures(
            new Map([
              ...Array.from(failures, ([message, reason]) => [message, { reason }] as const),
              ...records.map((record) => [record.row as number, record] as const),
            ]),
          ),
      };
    };
  }

  async #programsOf(messages: Messages, signal: AbortSignal): Promise<ProgramOf> {
    const registry = this.#registry;
    if (!registry) return () => this.#program as AvroProgram;
    const ids = Array.from({ length: messages.count }, (_, message) =>
      messages.runOf(message).isTape ? undefined : schemaIdOf(messages.bytesOf(message)),
    );
    const programs = new Map<number | undefined, AvroProgram | string>();
    for (const id of new Set(ids))
      programs.set(
        id,
        id === undefined ? "The message does not start with a schema's id" : await registry.programOf(id, signal),
      );
    return (message) => programs.get(ids[message]) as AvroProgram | string;
  }
}

/** As in Pinot, all are text, but for a binary column. */
function metadataOf(arena: Arena, messages: Messages, column: string, isBinary: boolean): Flat {
  const [, header, field] = METADATA_COLUMN.exec(column) as RegExpExecArray;
  const tape = new Tape();
  for (let message = 0; message < messages.count; message++) {
    const { key, headers = {}, position, timestampMs } = messages.detailsOf(message);
    let value = key;
    if (header !== undefined) value = Object.hasOwn(headers, header) ? headers[header] : null;
    else if (field === "partition") value = messages.runOf(message).partition.replace(/.*\//s, "");
    else if (field) value = field === "offset" ? position : timestampMs?.toString();
    tape.add(value instanceof Uint8Array && !isBinary ? textDecoder.decode(value) : (value ?? null));
  }
  return variantsOf(arena, tape.finish());
}
