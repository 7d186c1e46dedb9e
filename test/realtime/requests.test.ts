import { expect, test } from "vitest";
import { intercepted } from "../support/intercepted.js";
import { stopClock } from "../tables/support.js";
import { idsIn, newStore, openAt, pathsIn } from "./support.js";

test("a repeated query looks once at the log and once at the table, and still sees every change", async () => {
  const pass = stopClock({ timersRun: true });
  const store = newStore();
  const requests: string[] = [];
  const reader = await openAt(
    intercepted(store, (request, name, path) => {
      requests.push(`${name} ${/\w+(?=-\d+$)/.exec(path)}`);
      return request();
    }),
  );
  const writer = await openAt(store);
  const sealAndExpire = async () => {
    await writer.seal();
    pass(600_000);
    await writer.maintain();
    expect((await pathsIn(store)).filter((path) => path.includes("entry-"))).toEqual([]);
  };
  const steps: [() => Promise<unknown>, number[]][] = [
    [() => writer.insert("t", { id: 1 }), [1]],
    [() => writer.insert("t", { id: 2 }), [1, 2]],
    [() => writer.query("ALTER TABLE t ADD COLUMN n INT"), [1, 2]],
    // The entry that the reader looks for has come and gone.
    [() => writer.insert("t", { id: 3 }).then(sealAndExpire), [1, 2, 3]],
    [() => writer.query("DELETE FROM t WHERE id = 2"), [1, 3]],
    [() => writer.query("DROP TABLE t").then(() => writer.insert("t", { id: 4 })), [4]],
  ];
  for (const [step, ids] of steps) {
    await step();
    for (let time = 0; time < 4; time++) {
      requests.length = 0;
      expect(await idsIn(reader)).toEqual(ids);
    }
    expect(requests).toEqual(["stat entry", "stat schema", "stat snapshot", "stat snapshot"]);
  }
});
