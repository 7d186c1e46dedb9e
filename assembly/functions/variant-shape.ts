// What a trusted Variant is made of.
import { entryCount, isContainer, isVariantNull, variantSlot } from "../variant/layout";
import { callAt } from "./call";

/** (variant). A scalar counts as 1. */
export function variantEntryCounts(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const value = variantSlot(call.slot(0, row)).value;
    call.set<i64>(row, value && isContainer(value) ? entryCount(value) : 1);
  }
}

/** (variant) */
export function variantAreNulls(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const value = variantSlot(call.slot(0, row)).value;
    call.set<u8>(row, <u8>(value != 0 && isVariantNull(value)));
  }
}
