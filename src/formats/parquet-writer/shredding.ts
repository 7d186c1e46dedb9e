// Chooses which paths of a VARIANT column become columns of their own, from a sample of its rows.
import type { Arena } from "../../core/arena.js";
import type { Path } from "../../core/path.js";
import { isInteger, type SqlType } from "../../core/types.js";
import type { Flat } from "../../core/vector.js";
import { Primitive } from "../variant/encoding.js";
import { CENSUS_PATH_WORDS, CensusWord, SHREDDED_DECIMAL_DIGITS } from "./abi.js";
import { SHREDDED_TYPES } from "./leaf-types.js";

/** A `value` and `typed_value` pair. Values of any other kind than its own stay in `value`. */
export interface Shredding {
  /** Its key, if it is a field. */
  readonly key: string;
  /** `Object`, `Array` or one of SHREDDED_TYPES; `Null` if there is no `typed_value`. */
  readonly kind: Primitive;
  /** Of a decimal. */
  readonly scale: number;
  /** An object's fields, at least one, or an array's one element. */
  readonly children: readonly Shredding[];
}

export const UNSHREDDED: Shredding = { key: "", kind: Primitive.Null, scale: 0, children: [] };

/** A path that is to have columns however rare it is. */
export interface WantedPath {
  readonly path: Path;
  /** A pin takes its columns whatever the budget, and whatever most values on its way are. */
  readonly isPin: boolean;
  readonly type?: SqlType;
}

const SAMPLE_ROWS = 8192;
/** A wanted path may be rare, and its kind is known only from its values. */
const WANTING_SAMPLE_ROWS = 65536;
/** A key is shredded if this share of the objects at its parent have it, and it occurs this often for each row. */
const MIN_SHARE_OF_PARENT = 0.02;
const MIN_SHARE_OF_ROWS = 0.002;
/** Every leaf costs a level for each row, so past this many only paths that a fair share of the rows have get any. */
export const USUAL_LEAVES = 300;
const FAIR_SHARE_OF_ROWS = 0.25;
const MAX_KEY_LENGTH = 256;
const KINDS = [...SHREDDED_TYPES.keys(), Primitive.Object, Primitive.Array];

/** The kinds that JSON has no spelling for. Where a pin finds only other kinds, those are what its queries convert. */
const RARELY_SPELLED = new Map<SqlType["kind"], Primitive>([
  ["FLOAT", Primitive.Float],
  ["DECIMAL", Primitive.Decimal8],
  ["DATE", Primitive.Date],
  ["DATETIME", Primitive.Timestamp],
  ["VARBINARY", Primitive.Binary],
]);
const SPELLED = new Map<SqlType["kind"], Primitive>([
  ["VARCHAR", Primitive.String],
  ["DOUBLE", Primitive.Double],
  ["BOOLEAN", Primitive.True],
]);

const enum Want {
  None,
  Hot,
  Pin,
}

export interface Candidate extends Shredding {
  kind: Primitive;
  scale: number;
  want: Want;
  readonly count: number;
  /** Of those values, how many have each kind. */
  readonly kindCounts: ArrayLike<number>;
  /** Of whichever kind it takes. */
  readonly children: Candidate[];
  readonly isElement: boolean;
}

/** Each path takes the kind that most of its values have. Wanted paths, and then the commonest, take the `maxLeaves` columns. */
export function inferShredding(
  parent: Arena,
  vectors: readonly Flat[],
  maxLeaves: number,
  wanted: readonly WantedPath[] = [],
): Shredding {
  const root = parent.withScratch((arena) => {
    const { kernels } = arena.runtime;
    const rowCount = vectors.reduce((sum, { length }) => sum + length, 0);
    const share = (wanted.length > 0 ? WANTING_SAMPLE_ROWS : SAMPLE_ROWS) / rowCount;
    const census = kernels.censusCreate(arena.address);
    for (const { data, length } of vectors) kernels.censusAddRows(census, data, length, share);
    return countedPaths(arena, census);
  });
  for (const path of wanted) markWanted(root, path);
  return chosenPart(root, withinBudget(root, maxLeaves));
}

/** Whether `next` gives some path a typed column that `last` lacks. */
export function shredsMore(next: Shredding, last: Shredding | undefined): boolean {
  if (next.kind === Primitive.Null) return false;
  if (next.kind !== last?.kind || next.scale !== last.scale) return true;
  return next.children.some((child) =>
    shredsMore(
      child,
      last.children.find(({ key }) => key === child.key),
    ),
  );
}

/** The whole value, with the paths below it. */
export function countedPaths({ runtime }: Arena, census: number): Candidate {
  const candidates: Candidate[] = [];
  const first = runtime.kernels.censusPaths(census) >>> 2;
  const pathCount = runtime.kernels.censusPathCount(census);
  for (let index = 0; index < pathCount; index++) {
    const at = first + index * CENSUS_PATH_WORDS;
    const words = runtime.u32.slice(at, at + CENSUS_PATH_WORDS);
    const kindCounts = words.subarray(CensusWord.Kinds);
    const best = KINDS.reduce((a, b) => (kindCounts[b] > kindCounts[a] ? b : a));
    const candidate = {
      key: runtime.readText(words[CensusWord.KeyText], words[CensusWord.KeyLength]),
      kind: kindCounts[best] > 0 ? best : Primitive.Null,
      scale: words[CensusWord.Scale],
      want: Want.None,
      count: words[CensusWord.Count],
      kindCounts,
      children: [],
      isElement: words[CensusWord.KeyText] === 0,
    };
    candidates[words[CensusWord.Parent]]?.children.push(candidate);
    candidates.push(candidate);
  }
  return candidates[0];
}

function markWanted(root: Candidate, { path, isPin, type }: WantedPath): void {
  let node = root;
  for (const step of path) {
    const [isElement, key] = typeof step === "number" ? [true, ""] : [false, step];
    const container = isElement ? Primitive.Array : Primitive.Object;
    if (!isPin && node.kind !== container && node.kind !== Primitive.Null) return;
    node.kind = container;
    const known = node.children.find((child) => child.key === key && child.isElement === isElement);
    const child = known ?? { ...UNSHREDDED, key, isElement, want: Want.None, count: 0, kindCounts: [], children: [] };
    if (!known) node.children.push(child);
    child.want = Math.max(child.want, isPin ? Want.Pin : Want.Hot);
    node = child;
  }
  if (!type || (type.kind === "DECIMAL" && type.precision > SHREDDED_DECIMAL_DIGITS)) return;
  const rare = RARELY_SPELLED.get(type.kind);
  if (rare && node.kind !== Primitive.Null && !node.kindCounts[rare]) return;
  node.kind = rare ?? (isInteger(type) ? Primitive.Int64 : SPELLED.get(type.kind)) ?? node.kind;
  if (type.kind === "DECIMAL" && !node.kindCounts[Primitive.Decimal8]) node.scale = type.scale;
}

function withinBudget(root: Candidate, maxLeaves: number): Set<Shredding> {
  const chosen = new Set<Shredding>();
  const waiting = [root];
  for (let leafCount = 1; waiting.length > 0; ) {
    const next = waiting.pop() as Candidate;
    leafCount += SHREDDED_TYPES.has(next.kind) ? 2 : 1;
    const isCommon = next.want || next.count >= root.count * FAIR_SHARE_OF_ROWS;
    const budget = isCommon ? maxLeaves : Math.min(maxLeaves, USUAL_LEAVES);
    if (leafCount > budget && next !== root && next.want !== Want.Pin) break;
    chosen.add(next);
    const least = Math.max(next.kindCounts[next.kind] * MIN_SHARE_OF_PARENT, root.count * MIN_SHARE_OF_ROWS);
    const fit = next.children.filter(({ isElement, key, want, count }) => {
      if (isElement) return next.kind === Primitive.Array;
      // Some readers rename or refuse a column with no name.
      return next.kind === Primitive.Object && key !== "" && (want || (count >= least && key.length <= MAX_KEY_LENGTH));
    });
    if (fit.length === 0) continue;
    // Readers that ignore case would confuse two columns whose names differ in nothing else.
    waiting.push(...new Map(fit.sort(byClaim).map((child) => [child.key.toLowerCase(), child])).values());
    waiting.sort(byClaim);
  }
  return chosen;
}

const byClaim = (a: Candidate, b: Candidate): number => a.want - b.want || a.count - b.count;

function chosenPart({ key, kind, scale, children: all }: Shredding, chosen: ReadonlySet<Shredding>): Shredding {
  const children = all.filter((child) => chosen.has(child)).map((child) => chosenPart(child, chosen));
  const isIdle =
    kind === Primitive.Array
      ? (children[0]?.kind ?? Primitive.Null) === Primitive.Null
      : kind === Primitive.Object && children.length === 0;
  return isIdle
    ? { ...UNSHREDDED, key }
    : {
        key,
        kind,
        scale: kind === Primitive.Decimal8 ? scale : 0,
        children: children.sort((a, b) => (a.key < b.key ? -1 : 1)),
      };
}
