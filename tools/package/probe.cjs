#!/usr/bin/env node
// Starts the executable of this platform's package, and ends as that does.
// This is CommonJS because Yarn's Plug'n'Play cannot always load a module from its archives.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

/** @type {{ name: string, version: string, optionalDependencies: Record<string, string> }} */
const launcher = require(`${__dirname}/../package.json`);
const name = `${launcher.name}-${process.platform}-${process.arch}`;
const isWindows = process.platform === "win32";

const FROM_SOURCE = "run `cargo install --locked --path plugins/bundle` in a checkout of probe's source";
/** @type {NodeJS.Signals[]} */
const SIGNALS = isWindows ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/**
 * Exits with probe's code for a wrong environment.
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** Exits on a Linux whose C library the executable cannot use. Node is slow to tell, so this is asked only after a failure. */
function failWithoutGlibc() {
  if (process.platform !== "linux") return;
  const report = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
  if (report.header.glibcVersionRuntime === undefined) {
    fail(`probe needs glibc, which Alpine and other musl systems lack; use an image such as node:22-slim, or ${FROM_SOURCE}`);
  }
}

/** @returns {string} */
function findExecutable() {
  if (!(name in launcher.optionalDependencies)) {
    const remedy = isWindows ? `use the x64 build of Node, or ${FROM_SOURCE}` : FROM_SOURCE;
    fail(`${launcher.name} has no executable for ${process.platform} on ${process.arch}; ${remedy}`);
  }
  try {
    return require.resolve(`${name}/bin/probe${isWindows ? ".exe" : ""}`);
  } catch {
    failWithoutGlibc();
    return fail(`the package ${name} is not installed; install again without --omit=optional, or add ${name}@${launcher.version} yourself`);
  }
}

const executable = findExecutable();
const child = spawn(executable, process.argv.slice(2), { stdio: "inherit" });

for (const signal of SIGNALS) {
  // On Windows the console sends Ctrl-C to both, and `kill` would end probe before it has cleaned up.
  process.on(signal, () => isWindows || child.kill(signal));
}
child.on("error", (error) => {
  failWithoutGlibc();
  fail(`${executable} did not start: ${error.message}; install it again`);
});
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  // The code stands in for a signal that does not end Node, such as SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
