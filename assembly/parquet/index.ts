export { decodeAlp } from "./alp";
export {
  assembleRows,
  assemblyCreateLeaves,
  assemblyCreateNode,
  assemblyDescribeLeaf,
  assemblyFeedLeaf,
  assemblyLinkField,
  failValueConflict,
} from "./assemble";
export { checkAndScaleInt64s, checkDecimal128s, convertStoredValues, localizeInstants } from "./convert";
export { crc32Of } from "./crc32";
export { decodeDeltaByteArrays, decodeDeltaIntegers, decodeDeltaLengthByteArrays } from "./delta";
export { decodeBitPackedLevels, decodeDictionaryCodes, decodeLevels } from "./hybrid";
export { countLevelsAtLeast, findRowStart, listLevelsAtLeast, markLevelsAtLeast, pickListElement } from "./levels";
export { lz4Expand, lz4ExpandFrame, lz4ExpandHadoop, snappyExpand } from "./lz77";
export { checkTextSlots, decodePlainBooleans, decodePlainByteArrays, joinByteStreams, sliceFixedBytes } from "./plain";
export { compactByteSlots, copyPageBytes, gatherSlots, holdsVariantContainer, spreadSlots } from "./slots";
export { zstdChecksum } from "../core/xxhash";
export { zstdExpandBlocks, zstdExpandedBytes } from "./zstd/frame";
export { zstdStreamChecksum, zstdStreamCreate, zstdStreamExpand } from "./zstd/stream";
