import { checkAnswer, expectedRows } from "./answers.js";
import { SavedFigures } from "./saved.js";
import { TIMINGS } from "./timing.js";

/**
 * @typedef {object} Contender One engine on one layout of the data.
 * @property {string} name Unique: figures are saved under it.
 * @property {boolean} [peer] It is not Varietal.
 * @property {(workload: object, options: object) => Promise<Prepared>} prepare Makes whatever inputs are missing.
 *
 * @typedef {object} Prepared
 * @property {string[]} files What a cold query reads.
 * @property {(query: object) => string} sql
 * @property {() => Promise<Session>} connect Opens a new database.
 *
 * @typedef {object} Session
 * @property {(sql: string) => Promise<object[]>} query Resolves once every row is a JavaScript object.
 * @property {() => void} [interrupt]
 * @property {() => unknown} close
 */

/** Checks and times contenders for the suites. Nothing is measured twice in a run. */
export class Runner {
  #series = new Map();

  constructor(options, saved = new SavedFigures(options)) {
    this.options = options;
    this.saved = saved;
    this.workloads = [...new Set(options.queries.map(({ workload }) => workload))];
  }

  /** Runs the chosen queries "warm" or "cold". Returns a function from each contender to its series. */
  async measure(timing, contenders) {
    const { only, queries } = this.options;
    const entries = [];
    for (const contender of contenders) {
      const label = `${contender.name}, ${timing}`;
      if (this.#series.has(label)) continue;
      const series = new Map();
      this.#series.set(label, series);
      if (only !== (contender.peer ? "varietal" : "peers")) entries.push({ contender, label, series });
      else if (contender.peer) for (const { id } of queries) series.set(id, this.saved.get(`${label}, ${id}`));
    }
    if (entries.length > 0) for (const workload of this.workloads) await this.#runWorkload(workload, timing, entries);
    return (contender) => this.#series.get(`${contender.name}, ${timing}`);
  }

  async #runWorkload(workload, timing, entries) {
    const lanes = [];
    try {
      for (const entry of entries) {
        const prepared = await entry.contender.prepare(workload, this.options);
        lanes.push({ ...entry, sql: prepared.sql, timer: await TIMINGS[timing](prepared, this.options) });
      }
      for (const query of this.options.queries) {
        if (query.workload !== workload) continue;
        console.error(`Timing ${query.id}, ${timing}`);
        await this.#runQuery(query, lanes);
      }
    } finally {
      for (const { timer } of lanes) await timer.close();
    }
  }

  async #runQuery(query, lanes) {
    const expected = await expectedRows(query, this.options);
    const trials = [];
    for (const { label, sql, timer } of lanes) {
      try {
        const trial = await timer.trial(sql(query));
        if (trial.rows) checkAnswer(trial.rows, expected);
        trials.push(trial);
      } catch (cause) {
        throw new Error(`${query.id} failed on ${label}:\n${sql(query)}`, { cause });
      }
    }
    for (const [at, { contender, label, series, sql, timer }] of lanes.entries()) {
      const figure = await timer.time(sql(query), trials[at]);
      series.set(query.id, figure);
      if (contender.peer) await this.saved.set(`${label}, ${query.id}`, figure);
    }
  }
}
