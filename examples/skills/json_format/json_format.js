#!/usr/bin/env node
/**
 * ---
 * name: json_format
 * description: Pretty-print JSON from standard input, with its keys sorted if you like
 * tags: [json, text]
 * args:
 *   indent:
 *     type: integer
 *     description: Spaces for each level
 *     default: 2
 *   sort:
 *     type: boolean
 *     description: Sort the keys of objects
 * ---
 */
const { values } = require("node:util").parseArgs({
  options: { indent: { type: "string" }, sort: { type: "string" } },
});

function sorted(_key, value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

try {
  const parsed = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
  console.log(JSON.stringify(parsed, values.sort === "true" ? sorted : null, +(values.indent ?? 2)));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
