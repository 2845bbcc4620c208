// Makes `node --test` report how each test file fared.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @param {AsyncIterable<{ type: string, data: any }>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* reporter(events) {
  for await (const { type, data } of events) {
    const test = data?.file?.startsWith("file:") ? fileURLToPath(data.file) : data?.file;
    const seconds = data?.nesting === 0 ? (data.details?.duration_ms ?? 0) / 1000 : 0;
    // Each file is itself a test, which has the file's path as its name.
    if (type === "test:dequeue") yield `${JSON.stringify({ test: resolve(data.name), outcome: "skipped" })}\n`;
    if (!test || data.skip || data.todo || !["test:pass", "test:fail"].includes(type)) continue;
    yield `${JSON.stringify({ test, outcome: type === "test:pass" ? "passed" : "failed", seconds })}\n`;
  }
}
