import { type Database, type OpenOptions, openForTest } from "../support/database.js";

export type Content = string | Uint8Array;
export type Properties = Record<string, string>;

/** Pieces of about 100 bytes, on two threads. */
export const TINY_PIECES: OpenOptions = { threads: 2, testing: { chunkRows: 7, chunkBytes: 800, parallelWork: 0 } };

export const bytesOf = (content: Content) =>
  typeof content === "string" ? new TextEncoder().encode(content) : content;

export function filesCall(path: string, properties: Properties = {}): string {
  const pairs = Object.entries({ path, ...properties });
  return `files(${pairs.map(([key, value]) => `"${key}" = '${value.replace(/['\\]/g, "\\$&")}'`).join(", ")})`;
}

/** The rows, column types and warnings of a file with this content. */
export async function read(name: string, content: Content, properties?: Properties, db?: Database) {
  db ??= await openForTest({ threads: 1 });
  db.registerFile(name, bytesOf(content));
  const { rows, columns, warnings } = await db.query(`SELECT * FROM ${filesCall(name, properties)}`);
  return { rows, types: columns.map(({ type }) => type), warnings };
}

export const EVERY_TYPE = `
  SELECT n, CAST(n AS TINYINT) AS tiny, n % 2 = 0 AS even, if(n % 3 = 0, NULL, concat('né', n)) AS word, CAST(n / 4 AS FLOAT) AS f,
    CAST(-n / 8 AS DECIMAL(9,3)) AS narrow, CAST(if(n = 2, NULL, n) AS DECIMAL(30,2)) AS wide, CAST('2024-01-05' AS DATE) AS day,
    CAST('2024-01-05 01:02:03.5' AS DATETIME) AS at, if(n % 5 = 0, NULL, [n, NULL]) AS list, map('k', n) AS m,
    named_struct('x', n, 'y', ['a']) AS s, if(n = 1, NULL, CAST(parse_json(concat('{"a":[', n, ',"z"]}')) AS VARIANT)) AS v
  FROM (VALUES ${Array.from({ length: 30 }, (_, n) => `(${n})`)}) AS t(n) ORDER BY n`;
