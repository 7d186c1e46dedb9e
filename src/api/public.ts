// What every entry point exports besides `open`.

export type { PinotTable } from "../catalog/pinot/index.js";
export type { ByteRange } from "../core/byte-reader.js";
export { type ErrorCode, VarietalError } from "../core/errors.js";
export type { WasmModules } from "../core/modules.js";
export type { Decompressor, HostCodecs } from "../core/runtime.js";
export type { Progress } from "../exec/execution.js";
export { type H3Library, useH3 } from "../functions/geo/h3.js";
export type {
  Connector,
  MessageFormat,
  Positions,
  StreamFunction,
  StreamMessage,
  StreamSource,
} from "../ingest/streams/source.js";
export type { Parameters } from "../plan/parameters.js";
export type { RejectedRecord } from "../segment/rejects.js";
export type { LoadSource } from "../segment/source-table.js";
export type { StorageOptions } from "../storage/options.js";
export { type R2Binding, r2Storage } from "../storage/r2-storage.js";
export type { CallOptions, DirectoryEntry, FileStatus, ListOptions, ReadOptions, Storage } from "../storage/storage.js";
export type { AllConsumers, ConsumeOptions, Consumer, ConsumerStatus } from "./consume.js";
export type { CreatedTable } from "./create-table.js";
export type { Database, Row } from "./database.js";
export type { InsertOptions, InsertResult, InsertRows } from "./insert.js";
export type { LoadOptions, LoadProgress, LoadResult } from "./load.js";
export type { OpenOptions, QueryOptions } from "./options.js";
export type { JsonBatch } from "./printing.js";
export type { QueryResult, QueryStats, ResultColumn } from "./result.js";
