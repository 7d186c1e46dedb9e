// The members of the core bundle's classes, and the kernels, that may take short names. The rule goes by spelling alone:
// a name stays as it is if anything could reach a property so named from outside the bundle, or by a string.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { parseSync, Visitor } from "rolldown/utils";

const KERNELS = "src/core/generated/kernels.ts";
/** They are bundled apart, and call the engine. */
const CALLERS = ["cli", "console", "output", "server", "streams"];

const read = (path) => readFileSync(path, "utf8");
const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));
const wordsOf = (text) => text.replace(/\/\*.*?\*\//gs, "").match(/\w+/g) ?? [];

/** The names that each visitor returns for the nodes of its type. */
function namesIn(path, text, visitors) {
  const names = [];
  const entries = Object.entries(visitors).map(([type, nameOf]) => [type, (node) => names.push(nameOf(node))]);
  new Visitor(Object.fromEntries(entries)).visit(parseSync(path, text).program);
  return names.flat().filter((name) => typeof name === "string");
}

const keyOf = ({ key, computed }) => !computed && key?.type === "Identifier" && key.name;

/** All that the language, the hosts, apache-arrow, our public types, our manual and our other entry points say. */
function outsideWords(inputs) {
  const libraries = dirname(createRequire(import.meta.url).resolve("typescript"));
  const exported = read("src/api/public.ts").matchAll(/from "(.*)\.js"/g);
  return [
    ...filesIn(libraries, /^lib\.(es|dom).*\.d\.ts$/),
    ...inputs.filter((path) => path.includes("apache-arrow")),
    ...Array.from(exported, ([, path]) => join("src/api", `${path}.ts`)),
    ...filesIn("docs", /\.md$/),
    ...CALLERS.flatMap((folder) => filesIn(join("src", folder), /\.ts$/)),
  ].flatMap((path) => wordsOf(read(path)));
}

/** `code` is the bundle, made of the files `inputs`. */
export function privateMembers(code, inputs) {
  const members = namesIn("core.js", code, {
    MethodDefinition: keyOf,
    PropertyDefinition: keyOf,
    AssignmentExpression: ({ left }) => left.object?.type === "ThisExpression" && !left.computed && left.property.name,
  });
  const kernels = namesIn(KERNELS, read(KERNELS), { TSMethodSignature: keyOf });
  // Plain objects may be stored as JSON, read from another program's, or serve as tables of users' words.
  const plain = namesIn("core.js", code, {
    ObjectExpression: ({ properties }) => properties.map(keyOf),
    Literal: ({ value }) => value,
    TemplateElement: ({ value }) => value.cooked,
  });
  const declared = filesIn("src", /\.ts$/).flatMap((path) => namesIn(path, read(path), { TSPropertySignature: keyOf }));
  const kept = new Set([...plain, ...declared, ...outsideWords(inputs)]);
  return [...new Set([...members, ...kernels])].filter((name) => /^\w+$/.test(name) && !kept.has(name));
}
