// Runs some tasks of a pipeline on the calling thread, and on any workers that come in time.

import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { callsH3 } from "../../functions/geo/h3.js";
import { EngineLost, type Execution } from "../execution.js";
import type { Pipeline, Task } from "../pipeline.js";
import type { PipelineThread } from "../pipeline-thread.js";
import { isSpent } from "../quota.js";
import type { Board, Failure } from "./board.js";

/** A worker's last task mostly ends sooner than a sleeping thread would wake. */
const SPIN_MS = 2;
/** While it sleeps, the calling thread looks this often whether a worker has died. */
const POLL_MS = 10;

export interface Round {
  readonly pipeline: Pipeline;
  readonly tasks: readonly Task[];
  readonly isWorthThreads: boolean;
  /** Whether workers that are already running are left out too. */
  readonly isLight?: boolean;
  /** Whether the calling thread is to leave the tasks to the workers, if it can have them. */
  readonly isLeft?: boolean;
  /** The calling thread's part. */
  readonly own: PipelineThread;
  /** The workers' sink states, by thread, which the round brings up to date. */
  readonly states: unknown[];
}

/** Returns the tasks' outputs in their order. Of several failures it throws the earliest task's, on any number of threads. */
export async function runRound(execution: Execution, round: Round): Promise<unknown[]> {
  const { pipeline, tasks, isWorthThreads, isLight, isLeft, own, states } = round;
  const { engine } = execution;
  const outputs = new Array<unknown[]>(tasks.length);
  const isShared = tasks.length > (isLeft ? 0 : 1) && !isLight && !callsH3(pipeline);
  const board = isShared ? engine.pool.borrow(isLeft || isWorthThreads) : undefined;
  const onlyWaits = board && isLeft && engine.pool.hasWorkers;
  let jobArena: Arena | undefined;
  let next = 0;
  const claim = (): number =>
    board ? board.claimTask() : isSpent(engine.runtime, pipeline.quota) ? tasks.length : next++;
  let failed: { task: number; error: unknown } | undefined;
  let task = -1;
  try {
    if (board) {
      jobArena = execution.arena.child();
      board.publish(jobArena, { pipeline, tasks, states });
    }
    while (onlyWaits && !board.areClaimed(tasks.length)) {
      await workerLeaving(board);
      execution.check();
      execution.reportProgress();
    }
    for (task = claim(); task < tasks.length; task = claim()) {
      // Another statement had the workers, and has given them back.
      if (isLeft && isShared && !board && task > 0 && engine.pool.isFree) break;
      outputs[task] = [];
      for (const _ of own.run(tasks[task], outputs[task])) if (execution.isTurnOver()) await execution.endTurn();
      if (execution.isTurnOver()) await execution.endTurn();
    }
  } catch (error) {
    failed = { task, error };
    if (error instanceof WebAssembly.RuntimeError) engine.abandon(error);
  }
  own.rest();

  if (board) {
    board.stopClaims();
    board.closeGate();
    const sleepAt = onlyWaits ? 0 : performance.now() + SPIN_MS;
    while (!board.isEmpty && !engine.lost) {
      if (failed || execution.signal.aborted) board.callOff();
      if (performance.now() > sleepAt) await workerLeaving(board);
    }
    engine.pool.giveBack();
    if (engine.lost) throw new EngineLost();
    for (let thread = 1; thread < engine.pool.threadCount; thread++) {
      const report = board.takeReport(thread);
      if (!report) continue;
      states[thread] = report.state ?? states[thread];
      for (const [index, output] of report.outputs) outputs[index] = output;
      const error = report.failure && errorOf(execution, report.failure);
      if (report.failure && report.failure.task < (failed?.task ?? tasks.length))
        failed = { task: report.failure.task, error };
    }
    if (engine.lost) throw new EngineLost();
    jobArena?.free();
  }
  if (failed) throw failed.error;
  execution.check();
  if (board || task >= tasks.length) return outputs.flat();
  return outputs.flat().concat(await runRound(execution, { ...round, tasks: tasks.slice(task) }));
}

/** Runs one task on the calling thread, and gives its outputs as they come, since there may be more than fit in memory. */
export async function* runAlone(execution: Execution, own: PipelineThread, task: Task): AsyncGenerator<unknown[]> {
  const outputs: unknown[] = [];
  let givenCount = 0;
  try {
    for (const _ of own.run(task, outputs)) {
      own.rest();
      if (outputs.length > givenCount) yield outputs.slice(givenCount);
      givenCount = outputs.length;
      await execution.breathe();
    }
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) execution.engine.abandon(error);
    throw error;
  }
  own.rest();
  await execution.breathe();
  if (outputs.length > givenCount) yield outputs.slice(givenCount);
}

async function workerLeaving(board: Board): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const leaving = board.workerLeaving(POLL_MS);
  // The timer also keeps the process alive, which neither the wait nor the workers do.
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, leaving ? POLL_MS : 0);
  });
  await (leaving ? Promise.race([leaving, elapsed]) : elapsed);
  clearTimeout(timer);
}

function errorOf({ engine }: Execution, { code, reason, details }: Failure): unknown {
  if (code) return new VarietalError(code, reason, details);
  engine.abandon(new Error(reason));
  return new EngineLost();
}
