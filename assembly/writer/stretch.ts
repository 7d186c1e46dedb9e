// One column of a row group: runs of rows from several leaves. Their levels are joined, and their values stay in place.
import { arenaAllocateZeroed } from "../core/arena";
import { Buffer } from "../core/buffer";
import { countLevelsAtLeast, findRowStart } from "../parquet/levels";
import { Leaf, plainSize } from "./leaf";

/** What the caller lists for each run. Its fourth word is the caller's own. */
@unmanaged
class Run {
  leaf: Leaf;
  firstRow: u32;
  rowCount: u32;
}

/** PLAIN values, at least one. */
@unmanaged
export class Span {
  start: usize;
  end: usize;
}

export const SPAN_BYTES: usize = 8;

function skipValues(width: u32, at: usize, count: u32): usize {
  if (width) return at + count * width;
  for (; count; count--) at += plainSize(0, at);
  return at;
}

@unmanaged
export class Stretch {
  /** The first run's, for what all have in common. */
  leaf: Leaf;
  width: u32;
  rowCount: u32;
  definitions: Buffer;
  repetitions: Buffer;
  spans: Buffer;
  valueCount: u32;
  valueBytes: u64;
  /** As in a leaf. They pick from the `listedCount` values of the spans. */
  picks: Buffer;
  listedCount: u32;

  static create(arena: usize, runs: usize, runCount: u32): Stretch {
    const stretch = changetype<Stretch>(arenaAllocateZeroed(arena, offsetof<Stretch>()));
    stretch.leaf = changetype<Run>(runs).leaf;
    stretch.width = stretch.leaf.width;
    let levelCount: usize = 0;
    for (let i: u32 = 0; i < runCount; i++) {
      const run = changetype<Run>(runs + (i << 4));
      levelCount += run.leaf.maxRepetition ? run.leaf.definitions.length : run.rowCount;
    }
    stretch.definitions = Buffer.create(arena, levelCount);
    stretch.repetitions = Buffer.create(arena, stretch.leaf.maxRepetition ? levelCount : 0);
    stretch.spans = Buffer.create(arena);
    stretch.picks = Buffer.create(arena);
    for (let i: u32 = 0; i < runCount; i++) stretch.add(changetype<Run>(runs + (i << 4)));
    return stretch;
  }

  private add(run: Run): void {
    const leaf = run.leaf;
    const levelCount = <u32>leaf.definitions.length;
    let first = run.firstRow;
    let count = run.rowCount;
    if (leaf.maxRepetition) {
      first = findRowStart(leaf.repetitions.start, levelCount, first);
      count = findRowStart(leaf.repetitions.start + first, levelCount - first, count);
      this.repetitions.append(leaf.repetitions.start + first, count);
    }
    this.definitions.append(leaf.definitions.start + first, count);
    this.rowCount += run.rowCount;
    let skipped = countLevelsAtLeast(leaf.definitions.start, first, leaf.maxDefinition);
    let taken = countLevelsAtLeast(leaf.definitions.start + first, count, leaf.maxDefinition);
    if (!taken) return;
    this.valueCount += taken;
    if (leaf.picks.length) {
      const picks = leaf.picks.start + (skipped << 2);
      const to = this.picks.extend(taken << 2);
      skipped = load<u32>(picks);
      for (let i: u32 = 0; i < taken << 2; i += 4) store<u32>(to + i, load<u32>(picks + i) - skipped + this.listedCount);
      taken = load<u32>(picks + (taken << 2) - 4) - skipped + 1;
      this.listedCount += taken;
    }
    const span = changetype<Span>(this.spans.extend(SPAN_BYTES));
    span.start = skipValues(leaf.width, leaf.values.start, skipped);
    span.end = first + count == levelCount ? leaf.values.start + leaf.values.length : skipValues(leaf.width, span.start, taken);
    this.valueBytes += span.end - span.start;
  }
}
