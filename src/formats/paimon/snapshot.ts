import { Fields } from "./record.js";

/** A file in the table's `manifest` directory. Older tables do not record its size. */
export interface ManifestReference {
  readonly name: string;
  readonly size?: number;
}

export interface Snapshot {
  readonly id: number;
  readonly schemaId: number;
  /** The manifests of all earlier commits, and then those of this one. */
  readonly manifestLists: readonly [base: ManifestReference, delta: ManifestReference];
  readonly indexManifest?: ManifestReference;
  readonly commitKind?: string;
  readonly timeMs: number;
  /** Of all files, before any merging. */
  readonly recordCount?: number;
  readonly watermark?: bigint;
  readonly properties: Readonly<Record<string, unknown>>;
}

/** Takes the result of `parseExactJson`, for a snapshot or a tag. */
export function parseSnapshot(json: unknown): Snapshot {
  const snapshot = new Fields(json);
  const list = (key: string) => ({ name: snapshot.fileName(key), size: snapshot.optional("count", `${key}Size`) });
  const indexManifest = snapshot.optional("fileName", "indexManifest");
  return {
    id: snapshot.count("id"),
    schemaId: snapshot.count("schemaId"),
    manifestLists: [list("baseManifestList"), list("deltaManifestList")],
    indexManifest: indexManifest === undefined ? undefined : { name: indexManifest },
    commitKind: snapshot.optional("text", "commitKind"),
    timeMs: snapshot.integer("timeMillis"),
    recordCount: snapshot.optional("count", "totalRecordCount"),
    watermark: snapshot.optional("long", "watermark"),
    properties: { ...(snapshot.any("properties") as object) },
  };
}
