export { csvBeginCensus, csvNonFinite, csvRespell } from "./census";
export { csvLastBorder, csvReaderCreate, csvReadRecord } from "./records";
export { csvDropZeroFractions, csvFindMisfit, csvIsUtf8, csvSplit, csvSplitValues, csvValidity } from "./rows";
