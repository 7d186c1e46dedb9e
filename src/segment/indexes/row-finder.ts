// Looks a filter's clauses up in one file's sidecars, where that costs less than a scan.
import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";
import { layOutQuery } from "../../functions/text-match/layout.js";
import type { SegmentContext } from "../segment.js";
import {
  type BloomDirectory,
  type Clause,
  FEW_ROWS,
  type Lookup,
  type RowFinder,
  type Search,
  type TermDirectory,
} from "./search.js";
import { insist, type Sidecar } from "./sidecar.js";
import type { Sidecars } from "./sidecars.js";
import { copyInTerm, type TermRange } from "./terms.js";

/** An entry cannot number more. */
const MAX_ROWS = 2 ** 30;
/** Testing so few rows costs less than another look-up. */
const CHEAPER_TO_TEST = 8;
/** Finding and picking a row costs as much as comparing this many cached values. */
const ROWS_PER_FIND = 128;
/** A scan that tests text or shapes costs more than finding this many rows for each. */
const FINDS_PER_COSTLY_ROW = 4;
/** Rows that must still be tested are worth picking only if they are this much fewer. */
const UNSURE_SHARE = 1 / 8;
/** What searching a block costs, and how many such searches go unnoticed. */
const FINDS_PER_VISIT = 1000;
const FREE_VISITS = 8;

/** What a scan would cost: as much as finding `cheap` rows, and the costly test of `costlyRows`. */
interface Budget {
  readonly cheap: number;
  readonly costlyRows: number;
}

interface RowSet {
  readonly bits: Address;
  readonly isExact: boolean;
  /** No more bits than this are set. */
  readonly most: number;
  /** How many rows are worth finding. */
  readonly limit: number;
  readonly used: readonly string[];
}

/** The first place where `isPast` holds, which it then does to the end. */
function firstWhere(length: number, isPast: (index: number) => boolean): number {
  let [from, to] = [0, length];
  while (from < to) {
    const middle = (from + to) >> 1;
    if (isPast(middle)) to = middle;
    else from = middle + 1;
  }
  return from;
}

/** The blocks that may hold terms of a range, and the rows of those that hold no others. */
function blocksOf({ parts }: TermDirectory, [from, to]: TermRange): { numbers: number[]; leastRows: number } {
  const numbers: number[] = [];
  let [leastRows, base] = [0, 0];
  for (const part of parts) {
    for (let at = firstWhere(part.length, (index) => part[index][1] >= from); at < part.length; at++) {
      const [first, last, rowCount] = part[at];
      if (first >= to) break;
      numbers.push(base + at);
      if (first >= from && last < to) leastRows += rowCount;
    }
    base += part.length;
  }
  return { numbers, leastRows };
}

class Finder {
  constructor(
    private readonly context: SegmentContext,
    private readonly arena: Arena,
    private readonly sidecars: Sidecars,
  ) {}

  /** Undefined if nothing is learned within the budget. */
  async find(search: Search, budget: Budget): Promise<RowSet | undefined> {
    if (search.kind === "terms") {
      return this.sidecars.use(this.context, search.index.key, (sidecar) =>
        search.index.kind === "bloom" ? this.#probe(sidecar, search) : this.#lookUp(sidecar, search, budget),
      );
    }
    const isUnion = search.kind === "or";
    let result = isUnion && search.parts.length === 0 ? this.#none([]) : undefined;
    let isWhole = search.kind !== "some";
    for (const part of search.parts) {
      const isBarred = part.kind === "not";
      const found = isBarred && !result ? undefined : await this.find(part, budget);
      if (found && (found.isExact || !isBarred))
        result = this.merge(result, found, isUnion ? "or" : isBarred ? "not" : "and");
      else if (isUnion) return undefined;
      else isWhole = false;
    }
    return result && { ...result, isExact: result.isExact && isWhole };
  }

  /** Changes `a` and frees `b`. */
  merge(a: RowSet | undefined, b: RowSet, how: "and" | "or" | "not"): RowSet {
    if (!a) return b;
    this.arena.runtime.kernels.rowSetCombine(a.bits, b.bits, how === "or", how === "not");
    this.arena.releaseBlock(b.bits);
    return {
      bits: a.bits,
      isExact: a.isExact && b.isExact,
      most: how === "or" ? a.most + b.most : how === "and" ? Math.min(a.most, b.most) : a.most,
      limit: Math.max(a.limit, b.limit),
      used: [...a.used, ...b.used],
    };
  }

  #none(used: readonly string[]): RowSet {
    const bits = this.arena.runtime.kernels.rowSetCreate(this.arena.address, this.sidecars.rowCount) >>> 0;
    return { bits, isExact: true, most: 0, limit: 0, used };
  }

  async #lookUp(
    sidecar: Sidecar,
    { index, sure, unsure, test }: Lookup,
    { cheap, costlyRows }: Budget,
  ): Promise<RowSet | undefined> {
    const { context, arena } = this;
    const { distinctCount } = sidecar.meta as TermDirectory;
    const ranges = [...sure, ...unsure];
    const blocks = ranges.map((range) => blocksOf(sidecar.meta as TermDirectory, range));
    const limit = cheap + Math.min(costlyRows, distinctCount) * FINDS_PER_COSTLY_ROW;
    const visits = blocks.reduce((total, { numbers }) => total + numbers.length, 0);
    // Terms that are tested one by one are mostly passed over.
    const listed = test ? 0 : blocks.reduce((total, { leastRows }) => total + leastRows, 0);
    if (Math.max(listed, (visits - FREE_VISITS) * FINDS_PER_VISIT) > limit) return undefined;
    const listedUnsure = blocks.slice(sure.length).reduce((total, { leastRows }) => total + leastRows, 0);
    if (listedUnsure > Math.max(cheap, limit * UNSURE_SHARE)) return undefined;
    const rows = this.#none([index.name]);
    const wordTest = test ? layOutQuery(arena, test) : 0;
    const scratch = arena.child();
    let [isExact, most] = [true, 0];
    for (const [place, { numbers }] of blocks.entries()) {
      if (numbers.length === 0) continue;
      const [from, to] = ranges[place].map((term) => copyInTerm(arena, term));
      const isSure = place < sure.length;
      await sidecar.each(context, numbers, ({ address, length }) => {
        const count = arena.runtime.kernels.indexFindRows(
          scratch.address,
          address,
          length,
          from.address,
          from.length,
          to.address,
          to.length,
          isSure ? wordTest : 0,
          rows.bits,
        );
        scratch.reset();
        insist(count >= 0);
        most += count;
        if (count > 0 && !(isSure && Number.isFinite(count))) isExact = false;
      });
    }
    return { ...rows, isExact, most, limit };
  }

  /** A Bloom filter can only say that no row passes. Each range is one term. */
  async #probe(sidecar: Sidecar, { index, sure, unsure }: Lookup): Promise<RowSet | undefined> {
    const { kernels } = this.arena.runtime;
    const { probes, blockCounts } = sidecar.meta as BloomDirectory;
    this.context.noteIndex(index.name);
    let mayHold = false;
    for (const [term] of [...sure, ...unsure]) {
      const { address, length } = copyInTerm(this.arena, term);
      const hash = kernels.bloomHash(address, length);
      let base = 0;
      const numbers = blockCounts.map((count) => {
        base += count;
        return base - count + (Number(BigInt.asUintN(32, hash)) % count);
      });
      await sidecar.each(this.context, numbers, (block) => {
        mayHold ||= kernels.bloomProbe(hash, block.address, block.length, probes & 0xff, false) !== 0;
      });
      if (mayHold) return undefined;
    }
    return this.#none([]);
  }
}

export function rowFinder(context: SegmentContext, sidecars: Sidecars, clauses: readonly Clause[]): RowFinder {
  return async (arena, scanRows) => {
    if (sidecars.rowCount > MAX_ROWS) return undefined;
    const finder = new Finder(context, arena, sidecars);
    const countOf = ({ bits, most }: RowSet): number =>
      most <= FEW_ROWS ? most : arena.runtime.kernels.rowSetList(bits, 0, sidecars.rowCount, 0);
    const proven: string[] = [];
    let rows: RowSet | undefined;
    let count = scanRows;
    for (const { search, keys, isCostly } of clauses) {
      // Each further look-up competes with testing just the rows that are left.
      const cheap = Math.max(FEW_ROWS, Math.min(count, scanRows / ROWS_PER_FIND));
      const found = await finder.find(search, { cheap, costlyRows: isCostly ? count : 0 });
      if (!found) continue;
      const foundCount = countOf(found);
      if (foundCount > (found.isExact ? found.limit : Math.max(cheap, found.limit * UNSURE_SHARE))) continue;
      // The rows are then listed.
      if (foundCount * 4 > context.batchBytes) continue;
      if (found.isExact) proven.push(...keys);
      rows = finder.merge(rows, found, "and");
      count = rows === found ? foundCount : countOf(rows);
      if (count <= CHEAPER_TO_TEST) break;
    }
    const noteUse = (): void => {
      for (const name of rows?.used ?? []) context.noteIndex(name);
    };
    return rows && { bits: rows.bits, count, proven, noteUse };
  };
}
