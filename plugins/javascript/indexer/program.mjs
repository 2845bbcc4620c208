// One project's program in the compiler, and the requests to its checker.

import { realpathSync } from "node:fs";
import { isAbsolute, posix, sep } from "node:path";

import { client } from "./typescript.mjs";

/** @import { APIMethodInfo } from "typescript/proto" */
/** @import { Plan, PlannedProject } from "./types.d.ts" */
/** @typedef {{ snapshot: number, project: number }} ProgramId */

/** The compiler's error for a config that lists no files. The files are given apart from the options. */
const NO_FILES = 18002;

/** A project's options are not valid. */
export class OptionsError extends Error {}

export class Program {
  /** The compiler's errors since this list was last emptied. @type {string[]} */
  faults = [];
  /** @type {ProgramId} */
  #id;

  /**
   * The compiler orders the members of unions and merged declarations by the order of the program's
   * files. So it is told not to follow imports, and gets the files sorted: a document then comes out
   * the same whichever other files are indexed with it.
   * @param {Plan} plan
   * @param {PlannedProject} project
   */
  constructor(plan, project) {
    const { root } = plan;
    const options = parseOptions(root, project);
    const search = project.importers && createProgram(root, project, project.importers, options, false);
    const installed = search ? installedFiles(root, search) : [];
    const files = [...(project.isCached ? insideRepository(plan, installed) : installed), ...project.files];
    this.#id = createProgram(root, project, files, { ...options, noResolve: true, types: [] }, true);
    // Only now, so that the files it parsed were still there to share.
    if (search) client.apiRequest("release", { snapshot: search.snapshot });
  }

  release() {
    client.apiRequest("release", { snapshot: this.#id.snapshot });
  }

  /**
   * A file's encoded syntax tree.
   * @param {string} file
   * @returns {Uint8Array}
   */
  encodedTree(file) {
    const bytes = client.apiRequestBinary("getSourceFile", { ...this.#id, file });
    if (!bytes) throw new Error(`the compiler did not load ${file}`);
    return bytes;
  }

  /**
   * Sends requests of one kind in one message. One that fails has no result, and is noted in `faults`.
   * @template {keyof APIMethodInfo} Method
   * @param {Method} method
   * @param {Omit<APIMethodInfo[Method]["params"], keyof ProgramId>[]} list
   * @returns {(NonNullable<APIMethodInfo[Method]["result"]> | undefined)[]}
   */
  ask(method, list) {
    if (list.length === 0) return [];
    const { snapshot, project } = this.#id;
    const requests = list.map((params) => ({ method, params: { snapshot, project, ...params } }));
    return client.batchRequests(requests).responses.map(({ result, error }) => {
      if (error) this.faults.push(error.split("\n")[0]);
      return result ?? undefined;
    });
  }

  /**
   * @param {string[]} locations The handles of nodes.
   * @returns {(import("typescript/proto").ProtocolSymbolResponse | undefined)[]}
   */
  symbolsAt(locations) {
    if (locations.length === 0) return [];
    try {
      return client.apiRequest("getSymbolsAtLocations", { ...this.#id, locations });
    } catch {
      // Asked one by one, only the place that the compiler fails on is lost.
      const each = locations.map((location) => ({ location }));
      return this.ask("getSymbolAtLocation", each);
    }
  }
}

/**
 * @param {string} root
 * @param {PlannedProject} project
 * @returns {object}
 */
function parseOptions(root, project) {
  const json = { compilerOptions: project.options, files: [] };
  /** @type {APIMethodInfo["parseJsonConfigFileContent"]["result"]} */
  const parsed = client.apiRequest("parseJsonConfigFileContent", { json, configDirectory: posix.join(root, project.folder) });
  const error = parsed.errors.find(({ code }) => code !== NO_FILES);
  if (error) throw new OptionsError(error.text);
  // The compiler looks for the packages in `types` from the config's folder.
  return { ...parsed.options, configFilePath: posix.join(root, project.folder, "tsconfig.json") };
}

/**
 * @param {string} root
 * @param {PlannedProject} project
 * @param {string[]} files
 * @param {object} compilerOptions
 * @param {boolean} resolvesSources Whether imports lead to the repository's files, or only to packages.
 * @returns {ProgramId}
 */
function createProgram(root, project, files, compilerOptions, resolvesSources) {
  /** @param {string | null} target */
  const resolve = (target) => {
    if (target?.split("/").includes("node_modules")) return realPath(root, target);
    return target && resolvesSources ? `${root}/${target}` : undefined;
  };
  const entries = project.resolutions.map(([folder, moduleName, target]) => ({
    moduleName,
    containingDirectory: folder === null ? undefined : `${root}/${folder}`,
    result: { resolvedFileName: resolve(target) },
  }));
  const moduleResolutions = { entries, fallback: project.importers ? "resolve" : "unresolved" };
  const moduleResolver = client.apiRequest("createModuleResolver", { compilerOptions, moduleResolutions });
  const rootFiles = files.map((file) => (isAbsolute(file) ? file : resolveFile(root, file)));
  /** @type {APIMethodInfo["createSnapshot"]["result"]} */
  const created = client.apiRequest("createSnapshot", {
    createPrograms: [{ rootFiles, compilerOptions, options: { moduleResolver } }],
  });
  return { snapshot: created.snapshot, project: created.projects[0].handle };
}

/**
 * @param {string} root
 * @param {string} file
 */
function resolveFile(root, file) {
  return file.split("/").includes("node_modules") ? realPath(root, file) : `${root}/${file}`;
}

/**
 * With links resolved, and with slashes as the compiler writes them on Windows too.
 * @param {string} root
 * @param {string} path
 * @returns {string}
 */
function realPath(root, path) {
  return realpathSync(`${root}/${path}`).replaceAll(sep, "/");
}

/**
 * Where the repository itself is, as far as the mounts tell.
 * @param {Plan} plan
 * @returns {string[]}
 */
export function realRoots({ root, mounts }) {
  return mounts.flatMap((mount) => {
    const real = realPath(root, mount);
    return real.endsWith(`/${mount}`) ? [real.slice(0, -mount.length - 1)] : [];
  });
}

/**
 * A package can reach files outside the repository, which no cache key covers.
 * @param {Plan} plan
 * @param {string[]} files
 */
function insideRepository(plan, files) {
  const roots = realRoots(plan);
  if (roots.length === 0) return files;
  const folders = [...new Set([plan.root, ...roots])];
  return files.filter((file) => folders.some((folder) => file.startsWith(`${folder}/`)));
}

/**
 * The files that a program loaded from outside the copy, less the standard library, sorted.
 * @param {string} root
 * @param {ProgramId} id
 * @returns {string[]}
 */
function installedFiles(root, id) {
  /** @type {string[]} */
  const files = client.apiRequest("getSourceFileNames", id);
  const isCopied = (/** @type {string} */ file) => file.startsWith(`${root}/`) && !file.includes("/node_modules/", root.length);
  return files.filter((file) => !isCopied(file) && !isStandardLibrary(file)).sort();
}

/** @param {string} file */
export function isStandardLibrary(file) {
  return /\/@typescript\/typescript-[^/]+\/lib\/lib\.[^/]*d\.ts$/.test(file);
}
