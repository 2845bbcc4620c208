// The syntax trees of a program's files, and the symbols of the declarations in them.

import { basename } from "node:path";

import { deprecation } from "./comments.mjs";
import { describeExternal, describeFile } from "./descriptions.mjs";
import { Names } from "./names.mjs";
import { symbolOfExternalFile } from "./packages.mjs";
import { isStandardLibrary } from "./program.mjs";
import { Kind, decodeSourceFile } from "./typescript.mjs";

/** @import { Program } from "./program.mjs" */
/** @import { Node, Plan, PlannedFile, SourceFile, Target } from "./types.d.ts" */

/** How many bytes of encoded trees are kept for the files that others refer to. */
const KEPT_BYTES = 48 << 20;

export class Tree {
  /** @type {SourceFile} */
  file;
  /** @type {Uint8Array} */
  bytes;
  /** Absent for a file outside the repository. @type {PlannedFile | undefined} */
  planned;
  /** @type {Names} */
  names;
  /** @type {string} */
  #key;

  /**
   * @param {Uint8Array} bytes
   * @param {PlannedFile | undefined} planned
   */
  constructor(bytes, planned) {
    this.file = decodeSourceFile(bytes);
    this.bytes = bytes;
    this.planned = planned;
    this.names = new Names(this.file, planned?.hidden ?? []);
    this.#key = this.file.handleFileKey;
  }

  /**
   * How requests name a node.
   * @param {Node} node
   */
  handle(node) {
    return `${node.index}.${this.#key}`;
  }

  /**
   * The node that a declaration's handle names, if it is in this file.
   * @param {string} handle `INDEX.KIND.FILE_KEY.PATH`, as in a response.
   */
  own(handle) {
    const key = handle.indexOf("#");
    const isOwn = handle.startsWith(this.#key, key) && handle[key + this.#key.length] === ".";
    return isOwn ? this.file.getOrCreateNodeAtIndex(parseInt(handle, 10)) : undefined;
  }

  /**
   * Whether probe added the node to the copy of a component.
   * @param {Node} node
   */
  isAdded(node) {
    return node.kind !== Kind.SourceFile && node.end > (this.planned?.end ?? Infinity);
  }

  /**
   * A declaration's symbol, or nothing if it is local.
   * @param {Node} declaration
   * @returns {Target | undefined}
   */
  target(declaration) {
    // The default export of a component is the file itself.
    const node = this.isAdded(declaration) ? this.file : declaration;
    const name = this.names.of(node);
    if (name === undefined) return undefined;
    const { planned, file } = this;
    const deprecated = deprecation(node);
    if (planned?.isListed) return { file: planned.path, name, deprecated };

    const external = node === file ? describeFile(basename(file.fileName)) : describeExternal(node, file.text);
    if (planned) return { file: planned.path, name, deprecated, external };
    // A package that links back to an indexed file numbers its members without knowing what is hidden.
    if (/\d:/.test(name) && !file.fileName.includes("/node_modules/")) return undefined;
    return { name: symbolOfExternalFile(file.fileName) + name, deprecated, external };
  }
}

export class Trees {
  /** @type {Plan} */
  #plan;
  /** @type {Program | undefined} */
  #program;
  /** By absolute path, the most recently used last. @type {Map<string, Tree>} */
  #kept = new Map();
  #keptBytes = 0;
  /** By the handle of the declaration. @type {Map<string, Target | undefined>} */
  #targets = new Map();

  /** @param {Plan} plan */
  constructor(plan) {
    this.#plan = plan;
  }

  /**
   * Goes on to another program. Programs share the parse of a file, and most share the standard library.
   * @param {Program} program
   */
  use(program) {
    this.#program = program;
    this.#kept = new Map([...this.#kept].filter(([path]) => isStandardLibrary(path)));
    this.#keptBytes = 0;
    this.#targets = new Map([...this.#targets].filter(([handle]) => isStandardLibrary(handle)));
  }

  /**
   * A tree to index. Walking it makes an object of every node, so it is not the one that is kept.
   * @param {string} file Relative to the root.
   */
  open(file) {
    const path = `${this.#plan.root}/${file}`;
    const { bytes, planned } = this.#fetch(path);
    return new Tree(bytes, planned);
  }

  /**
   * A tree to look into.
   * @param {string} file Relative to the root.
   */
  kept(file) {
    const path = `${this.#plan.root}/${file}`;
    const tree = this.#kept.get(path) ?? this.#fetch(path);
    this.#keep(path, tree);
    return tree;
  }

  /**
   * The declaration that a handle names.
   * @param {string} handle
   * @returns {[Tree, Node]}
   */
  declaration(handle) {
    const path = handle.slice(handle.indexOf(".", handle.indexOf("#")) + 1);
    let tree = this.#kept.get(path);
    // Another program may have parsed the file anew.
    if (!tree?.own(handle)) tree = this.#fetch(path);
    this.#keep(path, tree);
    return [tree, tree.file.getOrCreateNodeAtIndex(parseInt(handle, 10))];
  }

  /**
   * The symbol of the declaration that a handle names, or nothing if it is local to its file.
   * @param {string} handle
   */
  target(handle) {
    if (!this.#targets.has(handle)) {
      const [tree, node] = this.declaration(handle);
      this.#targets.set(handle, tree.target(node));
    }
    return this.#targets.get(handle);
  }

  /** @param {string} path */
  #fetch(path) {
    const { root, files } = this.#plan;
    const planned = path.startsWith(`${root}/`) ? files[path.slice(root.length + 1)] : undefined;
    return new Tree(/** @type {Program} */ (this.#program).encodedTree(path), planned);
  }

  /**
   * @param {string} path
   * @param {Tree} tree
   */
  #keep(path, tree) {
    this.#keptBytes += tree.bytes.length - (this.#kept.get(path)?.bytes.length ?? 0);
    this.#kept.delete(path);
    this.#kept.set(path, tree);
    for (const [oldest, { bytes }] of this.#kept) {
      if (this.#keptBytes <= KEPT_BYTES || oldest === path) break;
      this.#kept.delete(oldest);
      this.#keptBytes -= bytes.length;
    }
  }
}
