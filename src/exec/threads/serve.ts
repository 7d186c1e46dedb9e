import { Arena } from "../../core/arena.js";
import type { ThreadHost, WorkerAssignment } from "../../core/host.js";
import { Runtime } from "../../core/runtime.js";
import { createFooters } from "../../segment/parquet-chunks.js";
import { PipelineThread, type Thread } from "../pipeline-thread.js";
import { Board, describeFailure, type Report } from "./board.js";
import type { UnparsedJob } from "./job-text.js";

const SPIN_MS = 0.5;

/** A worker's life in one database's memory. It blocks until the worker is dismissed. */
export function serve({ setup, board: address, thread: index, threadCount }: WorkerAssignment, host: ThreadHost): void {
  const runtime = new Runtime(setup, host.codecs);
  const thread = { runtime, host, footers: createFooters(setup.memoryLimit) };
  const board = new Board(runtime, address, threadCount);
  for (let turn = board.join(0, SPIN_MS); turn; turn = board.join(turn.number, SPIN_MS)) {
    const arena = new Arena(runtime, turn.job.pipeline.arena);
    board.leave(index, takePart(thread, index, board, turn.job), (bytes) => arena.allocateBlock(bytes));
  }
}

function takePart(thread: Thread, index: number, board: Board, { pipeline, tasks, states }: UnparsedJob): Report {
  const outputs: Report["outputs"] = [];
  let task = board.claimTask();
  if (task >= tasks.length) return { outputs };
  let part: PipelineThread | undefined;
  try {
    try {
      part = new PipelineThread(thread, pipeline, states[index] ?? undefined);
      for (; task < tasks.length; task = board.claimTask()) {
        const ofTask: unknown[] = [];
        for (const _ of part.run(JSON.parse(tasks[task]), ofTask)) if (board.isCalledOff) break;
        if (ofTask.length > 0) outputs.push([task, ofTask]);
      }
      return { state: part.sink.state, outputs };
    } finally {
      board.stopClaims();
      part?.close();
    }
  } catch (error) {
    return { outputs, failure: describeFailure(task, error) };
  }
}
