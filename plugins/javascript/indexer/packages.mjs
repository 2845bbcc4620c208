// The symbols of files outside the repository: installed packages and the standard library.

import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

import { escape } from "./names.mjs";
import { isStandardLibrary, realRoots } from "./program.mjs";

const SCHEME = "scip-typescript npm";
const NO_PACKAGE = `${SCHEME} . . `;

/** @type {Map<string, string>} */
const folderSymbols = new Map();

/**
 * @param {string} file An absolute path.
 * @returns {string}
 */
export function symbolOfExternalFile(file) {
  const own = `${escape(basename(file))}/`;
  if (!isStandardLibrary(file)) return symbolOfFolder(dirname(file)) + own;
  // It lies in the package for this platform, whose name must not get into the index.
  return `${SCHEME} typescript ${manifestIn(dirname(dirname(file)))?.version} lib/${own}`;
}

/**
 * @param {string} folder
 * @returns {string}
 */
function symbolOfFolder(folder) {
  let symbol = folderSymbols.get(folder);
  if (symbol === undefined) {
    const manifest = manifestIn(folder);
    if (typeof manifest?.name === "string") {
      const version = typeof manifest.version === "string" ? manifest.version : "HEAD";
      symbol = `${SCHEME} ${manifest.name.replaceAll(" ", "  ")} ${version.replaceAll(" ", "  ")} `;
    } else if (basename(folder) === "node_modules" || dirname(folder) === folder) {
      symbol = NO_PACKAGE;
    } else {
      symbol = `${symbolOfFolder(dirname(folder))}${escape(basename(folder))}/`;
    }
    folderSymbols.set(folder, symbol);
  }
  return symbol;
}

/**
 * Keeps the folders above the repository out of symbols, since they differ between checkouts.
 * @param {import("./types.d.ts").Plan} plan
 */
export function stopAtRepository(plan) {
  for (const folder of [plan.root, ...realRoots(plan)]) folderSymbols.set(folder, NO_PACKAGE);
}

/**
 * @param {string} folder
 * @returns {{ name?: unknown, version?: unknown } | undefined}
 */
function manifestIn(folder) {
  try {
    return JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  } catch {
    return undefined;
  }
}
