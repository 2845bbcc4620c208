#!/usr/bin/env node
// Starts the executable of this platform's package, and ends as that does.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const require = createRequire(import.meta.url);
/** @type {{ name: string, version: string, optionalDependencies: Record<string, string> }} */
const launcher = require("../package.json");
const name = `${launcher.name}-${process.platform}-${process.arch}`;
const isWindows = process.platform === "win32";

const FROM_SOURCE = "build probe from its source with `cargo install --locked --path plugins/bundle`";
const NEEDS_GLIBC = `On Alpine or another Linux without glibc, use an image such as node:22-slim, or ${FROM_SOURCE}.`;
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

/** @returns {string} */
function findExecutable() {
  if (!(name in launcher.optionalDependencies)) {
    fail(`${launcher.name} has no executable for ${process.platform} on ${process.arch}; ${FROM_SOURCE}`);
  }
  try {
    return require.resolve(`${name}/bin/probe${isWindows ? ".exe" : ""}`);
  } catch {
    const remedy = `install again without --omit=optional, or add ${name}@${launcher.version} yourself.`;
    return fail(`the package ${name} is not installed; ${remedy}${process.platform === "linux" ? `\n${NEEDS_GLIBC}` : ""}`);
  }
}

const executable = findExecutable();
const child = spawn(executable, process.argv.slice(2), { stdio: "inherit" });

for (const signal of SIGNALS) {
  // On Windows the console sends Ctrl-C to both, and `kill` would end probe before it has cleaned up.
  process.on(signal, () => isWindows || child.kill(signal));
}
child.on("error", (error) => {
  fail(`${executable} did not start: ${error.message}\n${process.platform === "linux" ? NEEDS_GLIBC : "Install it again."}`);
});
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  // The code stands in for a signal that does not end Node, such as SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
