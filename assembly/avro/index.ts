export { avroBegin, avroReadBlock, avroRecordEnd, avroRowCount } from "./rows";
export { inflate, inflateConsumedBytes } from "./inflate";
