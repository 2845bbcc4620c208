// The parts of the npm package `typescript` that the indexer uses.
//
// The package's `API` class wraps every symbol and type in an object and keeps all of them, which costs
// more than the compiler's own work. So the indexer sends the API's requests through the client below
// that class. Those modules are not exported, which is why probe insists on the pinned version.

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

// The client needs this function, which Node has only from 20.16.
process.getBuiltinModule ??= createRequire(import.meta.url);

// The compiler is a Go program, whose heap by default grows to twice what is in use. This takes a tenth off the
// indexer's peak memory at no cost in time that can be measured.
process.env.GOGC = "40";

/** The first argument is the package's `bin/tsc`. */
const folder = new URL("..", pathToFileURL(realpathSync(process.argv[2])));

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
const load = (path) => import(new URL(path, folder).href);

const { Client } = await load("dist/api/sync/client.js");

/**
 * The compiler starts here, while the other modules load. Without `runExternalCode` it runs no program
 * that a config names.
 * @type {{ apiRequest(method: string, params: unknown): any, apiRequestBinary(method: string, params: unknown): Uint8Array | undefined, batchRequests(requests: unknown[]): { responses: { result: any, error?: string }[] }, close(): void }}
 */
export const client = new Client({ cwd: "/", useCaseSensitiveFileNames: true });

/** @type {(bytes: Uint8Array) => import("./types.d.ts").SourceFile} */
export const decodeSourceFile = (await load("dist/api/node/node.js")).decodeNode;

/** @type {typeof import("typescript/ast")} */
export const { SyntaxKind: Kind, NodeFlags, ModifierFlags } = await load("dist/ast/index.js");

/** @type {typeof import("typescript/sync")} */
export const { SymbolFlags } = await load("enums/symbolFlags.js");

/** @type {typeof import("typescript/sync")} */
export const { TypeFlags } = await load("enums/typeFlags.js");
