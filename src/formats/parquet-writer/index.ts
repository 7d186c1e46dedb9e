export type { Bounds } from "./bounds.js";
export { type EncodedChunk, encodeChunk, joinChunks, type PageLimits, RUN_WORDS } from "./chunk.js";
export { Footer, MAGIC } from "./footer.js";
export { bytesOf, type Fragment, shredRows } from "./fragment.js";
export { checkNames, type FilePlan, type FileSchema, type LeafPlan, planFile, type WrittenColumn } from "./schema.js";
export { inferShredding, type Shredding, shredsMore, USUAL_LEAVES, type WantedPath } from "./shredding.js";
