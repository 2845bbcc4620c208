// Has the compiler infer the types that may depend on themselves, before any file is indexed.
//
// In such a loop, which type becomes `any` depends on where the compiler enters it. Left to the files, that
// would depend on which of them a run indexes. Here each loop is entered at the same place in every run.

import { FUNCTIONS, nameOf, walk } from "./syntax.mjs";
import { Kind } from "./typescript.mjs";

/** @import { Program } from "./program.mjs" */
/** @import { Tree, Trees } from "./trees.mjs" */
/** @import { Loop, Node } from "./types.d.ts" */

const HOLDERS = new Set([Kind.VariableDeclaration, Kind.BindingElement, Kind.PropertyDeclaration, Kind.Parameter]);
const CALLS = new Set([Kind.CallExpression, Kind.NewExpression, Kind.TaggedTemplateExpression]);

/**
 * @param {Program} program
 * @param {Trees} trees
 * @param {Loop[]} loops
 */
export function settleLoops(program, trees, loops) {
  for (const loop of loops) {
    const inferred = new Inferred();
    for (const [file, statement] of loop) {
      const tree = trees.kept(file);
      const root = statement === null ? tree.file : tree.file.statements?.at(statement);
      if (root) inferred.collect(tree, root);
    }
    inferred.settle(program);
  }
  // A file that needs what the compiler failed on meets the fault again.
  program.faults.length = 0;
}

/** The handles of the places whose types the compiler must infer, in source order. */
class Inferred {
  /** @type {string[]} */
  #values = [];
  /** The calls that are given one of the functions. @type {Set<string>} */
  #calls = new Set();
  /** @type {string[]} */
  #functions = [];

  /**
   * @param {Tree} tree
   * @param {Node} root
   */
  collect(tree, root) {
    walk(root, /** @type {Node[]} */ ([]), (node, calls) => {
      if (node.kind === Kind.InterfaceDeclaration || node.kind === Kind.TypeAliasDeclaration) return undefined;
      if (node.parent?.type === node || tree.names.isHidden(node)) return undefined;
      if (FUNCTIONS.has(node.kind)) {
        if (node.type || !node.body || tree.names.isHidden(node.body)) return [];
        // The types of its parameters come from those calls.
        for (const call of calls) this.#calls.add(tree.handle(call));
        this.#functions.push(tree.handle(node));
        return [];
      }
      const value = inferredValue(node);
      if (value) this.#values.push(tree.handle(value));
      return CALLS.has(node.kind) ? [...calls, node] : calls;
    });
  }

  /** @param {Program} program */
  settle(program) {
    /** @param {Iterable<string>} handles */
    const at = (handles) => [...handles].map((location) => ({ location }));
    program.ask("getTypeAtLocation", at(this.#values));
    program.ask("getResolvedSignature", at(this.#calls));
    const signatures = program.ask("getSignatureFromDeclaration", at(this.#functions));
    program.ask("getReturnTypeOfSignature", signatures.flatMap((signature) => (signature ? [{ objectId: signature.id }] : [])));
  }
}

/**
 * The node to ask about, if `node` declares a value without a type.
 * @param {Node} node
 */
function inferredValue(node) {
  if (node.type) return undefined;
  if (node.kind === Kind.ExportAssignment) return node.expression;
  if (node.kind === Kind.BinaryExpression && node.operatorToken?.kind === Kind.EqualsToken) return nameOf(node);
  const isInferred = HOLDERS.has(node.kind) && (node.kind !== Kind.Parameter || node.initializer);
  return isInferred ? node.name : undefined;
}
