export * from "./blend";
export {
  dictionaryCreate,
  dictionaryExpect,
  dictionaryIntern,
  dictionaryKeepEntries,
  dictionaryOutlook,
  dictionarySize,
  dictionaryValidity,
  dictionaryValues,
} from "./dictionary";
export * from "./estimate";
export { andMasks, countMask, maskNonZero, orMasks, selectRows, subtractMasks } from "./mask";
export * from "./move";
export { canonicalizeDoubles } from "./slot";
