export { censusAddRows, censusCreate, censusPathCount, censusPaths } from "./census";
export { chunkEncoderCreate, chunkEncoderNextPage } from "./chunk";
export { zstdCompress } from "./compress/zstd";
export { printCsvHeader, printCsvLines } from "./csv";
export { leafAppendColumn, leafCreate, leafValueBytes, leavesBytes, leavesReserve, sumMetadataLengths, sumSlotLengths } from "./leaf";
export { raiseLevels, spreadListLevels } from "./levels";
export { listSpreadNames, printJsonLines, rowFieldsCreate } from "./row-fields";
export { shredderAddNode, shredderAddRows, shredderCreate } from "./shredder";
export { boundIntegers, endOfEqualIntegers } from "./times";
