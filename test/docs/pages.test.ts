// The manual's links lead somewhere, and it describes every error.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES } from "./pages.js";

const anchorsOf = (page: string) =>
  Array.from(readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading of it", () => {
  const links = PAGES.flatMap((page) =>
    Array.from(readFileSync(page, "utf8").matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g), ([, file, anchor]) => ({
      page,
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(10);
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  ).toEqual([]);
});

test("every error code is described", () => {
  const codes = Array.from(
    readFileSync("src/core/errors.ts", "utf8").matchAll(/^ {2}\| "(\w+)"/gm),
    ([, code]) => code,
  );
  const page = readFileSync("docs/api.md", "utf8");
  expect(codes).toContain("SYNTAX_ERROR");
  expect(codes.filter((code) => !page.includes(`\`${code}\``))).toEqual([]);
});
