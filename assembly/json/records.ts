// Files of records: JSON Lines, records that span lines or share one, or the elements of one array.
import { Gap, Problem } from "../../src/formats/json/states";
import { lastLineStart, newlinesAt } from "./lines";
import { JsonParser } from "./parser";
import { byteAt, Char, closesContainer, isBlank, opensContainer, problem, problemAt, refuse } from "./text";

const BYTE_ORDER_MARK: u32 = 0xbfbbef;
const STARTS_RECORD: i32 = -1;
const REFUSED: i32 = -2;

/** The state at the address that the latest kernel here returned. */
let gap = Gap.LineStart;

export function jsonGap(): Gap {
  return gap;
}

export function jsonProblem(): Problem {
  return problem;
}

export function jsonProblemAt(): usize {
  return problemAt;
}

// @ts-ignore: decorator
@inline
function continuesRecord(byte: i32): bool {
  return byte == Char.Comma || byte == Char.Colon || closesContainer(byte);
}

/**
 * Finds a split point: the first non-blank byte after a newline, if it is none of `,:]}` and the non-blank byte before
 * it is none of `,:[{`. Strings hold no raw newline, so in valid text that can only be the start of a record.
 *
 * Returns `end` if there is none, and then `jsonGap` is the state to go on with. Start with `Gap.LineStart` at the
 * start of a file, and with `Gap.AfterComma` where nothing is known of the bytes before.
 */
export function jsonFindSplit(at: usize, end: usize, state: Gap): usize {
  for (; at < end; at++) {
    // Within a line, only the last byte that is not blank matters.
    while (state != Gap.LineStart && at + 16 < end && !newlinesAt(at) && !isBlank(byteAt(at + 16))) at += 16;
    const byte = byteAt(at);
    if (isBlank(byte)) {
      if (byte == Char.Newline && state != Gap.AfterComma) state = Gap.LineStart;
    } else if (state == Gap.LineStart && !continuesRecord(byte)) break;
    else state = byte == Char.Comma || byte == Char.Colon || opensContainer(byte) ? Gap.AfterComma : Gap.AfterScalar;
  }
  gap = state;
  return at;
}

/** Takes a byte that is not blank. Returns the gap after it, STARTS_RECORD or REFUSED. */
// @ts-ignore: decorator
@inline
function crossPunctuation(state: Gap, at: usize): i32 {
  const byte = byteAt(at);
  switch (state) {
    case Gap.AfterContainer:
      return opensContainer(byte) ? STARTS_RECORD : refusePunctuation(Problem.ExpectedLineEnd, at);
    case Gap.AfterScalar:
      return refusePunctuation(Problem.ExpectedLineEnd, at);
    case Gap.BeforeArray:
      return Gap.BeforeFirstElement;
    case Gap.BeforeFirstElement:
      return byte == Char.CloseArray ? Gap.AfterArray : STARTS_RECORD;
    case Gap.AfterElement:
      if (byte == Char.Comma) return Gap.AfterComma;
      return byte == Char.CloseArray ? Gap.AfterArray : refusePunctuation(Problem.ExpectedElementEnd, at);
    case Gap.AfterArray:
      return refusePunctuation(Problem.ExpectedFileEnd, at);
    default:
      return STARTS_RECORD;
  }
}

function refusePunctuation(what: Problem, at: usize): i32 {
  refuse(what, at);
  return REFUSED;
}

/** A scalar is a record only if nothing follows on its line, so that a line of prose gives no row. */
function endsLine(scalarEnd: usize, end: usize): usize {
  for (let at = scalarEnd; at < end && byteAt(at) != Char.Newline; at++) {
    if (!isBlank(byteAt(at))) return refuse(Problem.ExpectedLineEnd, at);
  }
  return scalarEnd;
}

/**
 * The start of the first line after a bad record at `at`, or `end`. Lines that are indented further, or start with one
 * of `,:]}`, belong to the record.
 */
export function jsonSkipRecord(start: usize, at: usize, end: usize): usize {
  const lineStart = lastLineStart(start, at);
  let indent: usize = 0;
  while (lineStart + indent < at && isBlank(byteAt(lineStart + indent))) indent++;
  for (let line: usize = 0; at < end; at++) {
    const byte = byteAt(at);
    if (byte == Char.Newline) line = at + 1;
    else if (!isBlank(byte)) {
      if (line && at - line <= indent && !continuesRecord(byte)) return line;
      line = 0;
    }
  }
  return end;
}

/**
 * Adds a row for each record from `at`, where the state is `state`, and returns where it stopped: at `end`, at the
 * first split point from `limit` on, or at the start of whatever has a problem. A problem at `end` means that the text
 * is incomplete. The byte at `end` is borrowed meanwhile.
 */
export function jsonParseRecords(address: usize, at: usize, end: usize, limit: usize, state: Gap): usize {
  const parser = changetype<JsonParser>(address);
  const borrowed = load<u8>(end);
  const inArray = state >= Gap.BeforeArray;
  parser.open(at, end);
  while (at < end) {
    const byte = byteAt(at);
    if (isBlank(byte)) {
      if (byte == Char.Newline && !inArray) state = Gap.LineStart;
      at++;
      continue;
    }
    if (at >= limit && state == Gap.LineStart && !continuesRecord(byte)) break;
    if ((load<u32>(at) & 0xffffff) == BYTE_ORDER_MARK && (state <= Gap.BeforeArray || state == Gap.AfterArray)) {
      if (!inArray) state = Gap.AfterByteOrderMark;
      at += 3;
      continue;
    }
    const next = crossPunctuation(state, at);
    if (next == REFUSED) break;
    if (next != STARTS_RECORD) {
      state = next;
      at++;
      continue;
    }
    let recordEnd = parser.parse(at);
    if (recordEnd && !inArray && !opensContainer(byte)) recordEnd = endsLine(recordEnd, end);
    if (!recordEnd) {
      parser.abandonRow();
      break;
    }
    parser.endRow();
    if (changetype<usize>(parser.starts)) parser.starts.push<i64>(<i64>at + parser.startShift);
    state = inArray ? Gap.AfterElement : opensContainer(byte) ? Gap.AfterContainer : Gap.AfterScalar;
    at = recordEnd;
  }
  store<u8>(end, borrowed);
  gap = state;
  return at;
}
