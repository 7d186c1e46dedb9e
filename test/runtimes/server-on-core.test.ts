// Outside Node, `varietal/server` is linked to the core bundle, which exports less and has shorter names.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { temporaryDirectory } from "../support/temporary.js";

test("the server's handler loads and answers on the core bundle", async () => {
  const outfile = join(temporaryDirectory(), "linked.mjs");
  const contents = 'export { open } from "varietal"; export { createHandler } from "varietal/server";';
  await build({ stdin: { contents, resolveDir: "." }, bundle: true, format: "esm", conditions: ["workerd"], outfile });
  const { open, createHandler } = await import(pathToFileURL(outfile).href);
  const db = await open();
  const handler = createHandler(db);
  const post = async (path: string, body: string) =>
    (await handler(new Request(`http://localhost${path}`, { method: "POST", body }))).json();
  expect(await post("/tables/t/load?format=csv&delimiter=:", "a:b\n1:x\n")).toMatchObject({ rowCount: 1 });
  expect((await post("/query", "SELECT * FROM t")).rows).toEqual([{ a: 1, b: "x" }]);
  expect((await post("/query/sql", '{"sql":"SELECT * FROM t"}')).resultTable.rows).toEqual([[1, "x"]]);
  await db.close();
});
