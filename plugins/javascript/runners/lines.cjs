// Maps the functions of a compiled script back to lines of its source.
"use strict";

const { readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");

/** The line that stands for all of a file. */
const WHOLE_FILE = 0;
const INLINE_MAP = /\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,([\w+/=]+)/g;

/**
 * @typedef {object} Script
 * @property {string} file
 * @property {string} code With the runner's wrapper.
 * @property {number} columnOffset Minus the width of that wrapper on the first line.
 * @property {((offset: number) => number | undefined) | null} [lineAt] Made on first use.
 */

/**
 * @param {string} text
 * @returns {(offset: number) => [number, number]} From an offset to its line and column, both from 0.
 */
function positionsIn(text) {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), (found) => found.index + 1)];
  return (offset) => {
    let low = 0;
    let high = starts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle;
    }
    return [low, offset - starts[low]];
  };
}

/**
 * @param {Script} script
 * @returns {((offset: number) => number | undefined) | null} `null` if the lines cannot be known.
 */
function findLines({ file, code, columnOffset }) {
  const positionAt = positionsIn(code);
  const encoded = Array.from(code.matchAll(INLINE_MAP)).pop()?.[1];
  if (encoded === undefined) {
    const start = code.indexOf(readFileSync(file, "utf8"));
    return start >= 0 && positionAt(start)[0] === 0 ? (offset) => positionAt(offset)[0] + 1 : null;
  }
  const payload = JSON.parse(Buffer.from(encoded, "base64").toString());
  if (payload.sources?.length !== 1 || !payload.mappings) return null;
  const map = new SourceMap(payload);
  return (offset) => {
    const [line, column] = positionAt(offset);
    const entry = map.findEntry(line, line === 0 ? Math.max(column + columnOffset, 0) : column);
    // A line without a mapping of its own is the compiler's, as the getter of an export is.
    return "originalLine" in entry && entry.generatedLine === line ? entry.originalLine + 1 : undefined;
  };
}

/**
 * Gives several lines for each function, since the start of one may map to the code before it.
 * @param {Script} script
 * @param {{ startOffset: number, endOffset: number }[]} functions
 * @returns {number[]}
 */
function linesOf(script, functions) {
  if (script.lineAt === undefined) {
    try {
      script.lineAt = findLines(script);
    } catch {
      script.lineAt = null;
    }
  }
  const { lineAt, code } = script;
  if (!lineAt) return [WHOLE_FILE];
  // The wrapper starts on the first line and ends after all the code.
  const isWrapper = (/** @type {number} */ start, /** @type {number} */ end) =>
    end >= code.length - 3 && (start === 0 || /\n}}?\)?;?$/.test(code.slice(-6))) && !code.slice(0, start).includes("\n");
  const own = functions.filter(({ startOffset, endOffset }) => !isWrapper(startOffset, endOffset));
  const offsets = own.flatMap(({ startOffset, endOffset }) => [startOffset, endOffset - 1]);
  const lines = offsets.map(lineAt);
  // Without either end, any mapped place inside it will do.
  own.forEach(({ startOffset, endOffset }, index) => {
    const isUnmapped = lines[2 * index] === undefined && lines[2 * index + 1] === undefined;
    for (let at = startOffset; isUnmapped && at < endOffset; at += 8) lines.push(lineAt(at));
  });
  return lines.filter((line) => line !== undefined);
}

module.exports = { linesOf, WHOLE_FILE };
