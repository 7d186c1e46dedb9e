import { Fault } from "../../src/core/abi";
import { Buffer } from "../core/buffer";
import { copyBytes } from "../core/bytes";
import { fail } from "../core/fault";
import { VariantBuilder } from "../variant/builder";
import { callAt } from "./call";
import { nextCharacter } from "./characters";
import { RegexSearch } from "./regex-search";

const BACKSLASH = 0x5c;

/** (text, program) */
export function regexTest(address: usize): void {
  const call = callAt(address);
  const search = RegexSearch.create(call.arena, call.start(1, 0));
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    search.setText(call.start(0, row), call.length(0, row));
    call.set<u8>(row, <u8>search.find(call.start(0, row)));
  }
}

/** (text, program, group) */
export function regexExtract(address: usize, missIsNull: bool): void {
  const call = callAt(address);
  const search = RegexSearch.create(call.arena, call.start(1, 0));
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    const group = <u64>call.integer(2, row);
    search.setText(call.start(0, row), call.length(0, row));
    if (group < search.groupCount && search.find(call.start(0, row))) call.setText(row, search.groupStart(<u32>group), search.groupEnd(<u32>group));
    else if (missIsNull) call.setNull(row);
    else call.setText(row, 0, 0);
  }
}

// @ts-ignore: decorator
@inline
function appendReplacement(out: Buffer, search: RegexSearch, at: usize, length: u32): void {
  for (const end = at + length; at < end; at++) {
    const byte = load<u8>(at);
    if (byte == BACKSLASH && (++at == end || load<u8>(at) != BACKSLASH)) {
      const group = <u32>load<u8>(at) - 0x30;
      if (at == end || group >= min<u32>(search.groupCount, 10)) fail(Fault.BadArgument, "In a replacement, a backslash must come before another or before the number of a group");
      out.append(search.groupStart(group), search.groupEnd(group) - search.groupStart(group));
    } else {
      out.push<u8>(byte);
    }
  }
}

/** (text, program, replacement). As in RE2, an empty match just after another match does not count. */
export function regexReplace(address: usize): void {
  const call = callAt(address);
  const search = RegexSearch.create(call.arena, call.start(1, 0));
  const out = Buffer.create(call.arena);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    let copied = call.start(0, row);
    const end = copied + call.length(0, row);
    let hasMatched = false;
    search.setText(copied, call.length(0, row));
    out.length = 0;
    for (let at = copied; search.find(at); ) {
      const from = search.groupStart(0);
      at = search.groupEnd(0);
      if (at > copied || !hasMatched) {
        out.append(copied, from - copied);
        appendReplacement(out, search, call.start(2, row), call.length(2, row));
        copied = at;
        hasMatched = true;
      }
      if (at == end) break;
      if (at == from) at = nextCharacter(at);
    }
    if (hasMatched) {
      out.append(copied, end - copied);
      copyBytes(call.newText(row, out.length), out.start, out.length);
    } else {
      call.setText(row, copied, end);
    }
  }
}

/** (text, program, group). Adds an array of that group of each match or, with `splits`, of the texts around the matches that are not empty. */
export function regexLists(address: usize, builderAddress: usize, splits: bool): void {
  const call = callAt(address);
  const builder = changetype<VariantBuilder>(builderAddress);
  const search = RegexSearch.create(call.arena, call.start(1, 0));
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) {
      builder.nullRow();
      continue;
    }
    const group = <u64>call.integer(2, row);
    let rest = call.start(0, row);
    const end = rest + call.length(0, row);
    search.setText(rest, call.length(0, row));
    builder.beginArray();
    for (let at = rest; group < search.groupCount && search.find(at); ) {
      const from = search.groupStart(0);
      at = search.groupEnd(0);
      if (!splits) builder.addString(search.groupStart(<u32>group), <u32>(search.groupEnd(<u32>group) - search.groupStart(<u32>group)));
      else if (at > from) {
        builder.addString(rest, <u32>(from - rest));
        rest = at;
      }
      if (at == end) break;
      if (at == from) at = nextCharacter(at);
    }
    if (splits) builder.addString(rest, <u32>(end - rest));
    builder.endArray();
    builder.endRow();
  }
}
