export { sharedSource, uncompressedBytes } from "./costs.js";
export { footerLength, type ParquetColumn, ParquetFile, parseFooter, type RowGroup, TRAILER_BYTES } from "./file.js";
export {
  describeLayout,
  type PathPattern,
  pathKey,
  provesField,
  type ShreddedPath,
  shreddedPathKeys,
  type VariantLayout,
} from "./layout.js";
export { mayMatch, type RowRange } from "./pruning.js";
export { ParquetReader } from "./reader.js";
