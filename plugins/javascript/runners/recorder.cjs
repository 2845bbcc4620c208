// Notes what this process executes, opens and starts, from the moment that `install` is called.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const inspector = require("node:inspector");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const vm = require("node:vm");
const workerThreads = require("node:worker_threads");
const { linesOf, WHOLE_FILE } = require("./lines.cjs");
const report = require("./report.cjs");

const ROOT = path.join(process.env.PROBE_TEST_ROOT ?? "", path.sep);
/** The packages that read the repository's files to compile or to quote them. */
const RUNNERS = /node_modules[\\/](@jest|jest[\w-]*|@?vitest|vite|vite-node|source-map-support|@babel|babel-jest|ts-jest|@swc|typescript)[\\/]/;
const PASSERS_ON = /^node:|graceful-fs|recorder\.cjs$|^<anonymous>$/;

/** @type {Map<string, import("./lines.cjs").Script | null>} The scripts that the runner compiled, by their paths. */
const scripts = new Map();
/** @type {Map<string, Set<number>>} */
const executed = new Map();
/** @type {Set<string>} The files that Node itself loaded. They stay loaded from one test file to the next. */
const loadedByNode = new Set();
/** @type {Set<string>} */
const opened = new Set();
/** @type {Set<string>} */
const listed = new Set();
/** @type {{ folder: string, words: string[] }[]} */
const started = [];
let isPartial = false;
let isInstalled = false;
/** @type {inspector.Session | undefined} */
let session;

/**
 * The absolute path, if it is one of the repository.
 * @param {unknown} place
 * @returns {string | undefined}
 */
function ownPath(place) {
  const name = typeof place === "number" || !place ? "" : String(place);
  const whole = name.startsWith("file:") ? fileURLToPath(name) : path.resolve(name);
  return name && (whole + path.sep).startsWith(ROOT) && !whole.includes("node_modules") ? whole : undefined;
}

/**
 * Whether Node or the runner reads a file to load it.
 * @returns {boolean}
 */
function isCalledByTheRunner() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Error.stackTraceLimit = 12;
  Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName() ?? "<anonymous>");
  const files = /** @type {string[]} */ (/** @type {unknown} */ (new Error().stack));
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  const caller = files.find((file) => file.startsWith("node:internal/modules") || !PASSERS_ON.test(file)) ?? "";
  return caller.startsWith("node:") || RUNNERS.test(caller);
}

/**
 * Calls `note` with the arguments of each call of a function or class.
 * @param {any} owner
 * @param {string} name
 * @param {(...values: any[]) => void} note
 */
function watch(owner, name, note) {
  /** @param {any[]} values */
  const noteSafely = (values) => {
    try {
      if (session || owner === vm) note(...values);
    } catch {
      isPartial = true;
    }
  };
  if (typeof owner[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, values) => (noteSafely(values), Reflect.apply(target, self, values)),
    construct: (target, values, kind) => (noteSafely(values), Reflect.construct(target, values, kind)),
  });
}

/**
 * @param {Set<string>} paths
 * @returns {(place: unknown) => void}
 */
function adderTo(paths) {
  return (place) => {
    const own = ownPath(place);
    if (own && !paths.has(own) && !isCalledByTheRunner()) paths.add(own);
  };
}

/**
 * @param {string} code
 * @param {{ filename?: string, identifier?: string, columnOffset?: number } | undefined} options
 */
function noteScript(code, options) {
  const name = options?.filename ?? options?.identifier ?? "";
  const file = path.isAbsolute(name) || name.startsWith("file:") ? ownPath(name) : undefined;
  if (!file) return;
  start();
  const known = scripts.get(file);
  // Of two forms of one file, it is not known which a function belongs to.
  const isAmbiguous = known === null || (known && known.code !== code);
  scripts.set(file, isAmbiguous ? null : (known ?? { file, code, columnOffset: options?.columnOffset ?? 0 }));
  // A query, as in `a.ts?raw`, makes something else of the file.
  const [plain, query] = file.split("?");
  if (!executed.has(plain)) executed.set(plain, new Set());
  if (query !== undefined) executed.get(plain)?.add(WHOLE_FILE);
}

function start() {
  if (session) return;
  session = new inspector.Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
}

function install() {
  if (isInstalled) return;
  isInstalled = true;
  watch(vm, "Script", noteScript);
  watch(vm, "SourceTextModule", noteScript);
  watch(vm, "runInThisContext", noteScript);
  for (const name of ["runInContext", "compileFunction"]) watch(vm, name, (code, _, options) => noteScript(code, options));
  for (const owner of [fs, fs.promises]) {
    for (const name of ["readFile", "open", "copyFile", "createReadStream"]) {
      for (const form of [name, `${name}Sync`]) watch(owner, form, adderTo(opened));
    }
    for (const form of ["readdir", "readdirSync", "opendir", "opendirSync"]) watch(owner, form, adderTo(listed));
  }
  for (const name of ["spawn", "spawnSync", "execFile", "execFileSync"]) {
    watch(childProcess, name, (program, words, options) => {
      const folder = path.resolve(String((Array.isArray(words) ? options : words)?.cwd ?? "."));
      started.push({ folder, words: [program, ...(Array.isArray(words) ? words : [])].map(String) });
    });
  }
  for (const name of ["exec", "execSync", "fork"]) watch(childProcess, name, () => (isPartial = true));
  watch(workerThreads, "Worker", () => (isPartial = true));
  syncBuiltinESMExports();
}

/** @param {inspector.Profiler.ScriptCoverage} coverage */
function addCoverage({ url, functions }) {
  const file = path.isAbsolute(url) || url.startsWith("file:") ? ownPath(url) : undefined;
  const called = functions.map(({ ranges }) => ranges[0]).filter(({ count }) => count > 0);
  if (!file || file.includes("?") || called.length === 0) return;
  const script = scripts.get(file);
  if (script === undefined) loadedByNode.add(file);
  const lines = executed.get(file) ?? new Set();
  executed.set(file, lines);
  for (const line of script ? linesOf(script, called) : [WHOLE_FILE]) lines.add(line);
}

/**
 * Reports all that has happened as the work of one test file.
 * @param {string} test
 * @param {boolean} isIsolated The next file starts with fresh modules, so it does not inherit this one's work.
 */
function finish(test, isIsolated) {
  session?.post("Profiler.takePreciseCoverage", (error, coverage) => {
    if (error) return;
    const wasSession = session;
    // Nothing that the recorder reads itself counts.
    session = undefined;
    coverage.result.forEach(addCoverage);
    for (const file of loadedByNode) executed.set(file, new Set([WHOLE_FILE]));
    const lines = Object.fromEntries([...executed].map(([file, own]) => [file, [...own]]));
    report({ test, executed: lines, opened: [...opened], listed: [...listed], started, is_partial: isPartial, is_recorded: true });
    session = wasSession;
  });
  if (isIsolated) {
    for (const collection of [executed, opened, listed]) collection.clear();
    started.length = 0;
    isPartial = false;
  }
}

module.exports = { install, finish };
