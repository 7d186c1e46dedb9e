// A round has its price, so a scan that collects little gets ever longer ones. A round whose outputs turn out large ends early.
import type { Runtime } from "../core/runtime.js";
import type { Address } from "../core/vector.js";

/** Plain data. The addresses are of counters: the bytes of a round's outputs, and its tasks that have begun. */
export interface Quota {
  readonly bytes: Address;
  readonly tasks: Address;
  /** Absent in a round that is short enough to run to its end. */
  readonly maxBytes?: number;
}

export const QUOTA_BYTES = 4 << 20;
const GROWTH = 8;
const MAX_GROWN_TASKS = 128;

/** Whether to leave the remaining tasks to another round. */
export function isSpent({ kernels }: Runtime, quota: Quota | undefined): boolean {
  return quota?.maxBytes !== undefined && kernels.readCounter(quota.bytes) > quota.maxBytes;
}

/** The tasks of the round after one of `taskCount`, which used this share of the quota. */
export function nextTaskCount(taskCount: number, usedShare: number, least: number): number {
  if (usedShare > 1) return least;
  return usedShare * GROWTH > 1 ? taskCount : Math.max(least, Math.min(taskCount * GROWTH, MAX_GROWN_TASKS));
}
