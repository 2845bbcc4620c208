// The names of a file's symbols, below the file's own.
//
// A declaration of a module, and its members, parameters and type parameters, have the names that
// scip-typescript gives them: `Cart#total().`. Any other member that other files can see, such as a key
// of a literal, is named after the nearest named declaration around it, and numbered among the members
// of that name there: `defaults.0:size.`. Hidden code is not counted, so a name depends only on what the
// cache keys of other files cover. Everything else is local.

import { firstBoundName, isMember, isPattern, isStatic, keyText, nameOf, rootOfBinding, spelling, walk } from "./syntax.mjs";
import { Kind, ModifierFlags } from "./typescript.mjs";

/** @import { Node, SourceFile } from "./types.d.ts" */

export const CONSTRUCTOR = "`<constructor>`().";

/** @param {string} name */
export function escape(name) {
  return /^[\w$+-]+$/.test(name) ? name : `\`${name.replaceAll("`", "``")}\``;
}

export class Names {
  /** @type {SourceFile} */
  #file;
  /** @type {number[]} */
  #hidden;
  /** @type {Map<number, string | undefined>} */
  #plain = new Map();
  /** @type {Map<number, string>} */
  #numbered = new Map();
  /** The statements whose members are not numbered yet, by what they declare. @type {Map<string, Node[]> | undefined} */
  #unnumbered;

  /**
   * @param {SourceFile} file
   * @param {number[]} hidden The starts and ends of the code that other files cannot see.
   */
  constructor(file, hidden) {
    this.#file = file;
    this.#hidden = hidden;
  }

  /**
   * A declaration's descriptors, or nothing if it is local.
   * @param {Node} declaration
   * @returns {string | undefined}
   */
  of(declaration) {
    const plain = this.#plainName(declaration) ?? this.#topLevelName(declaration);
    if (plain !== undefined || !isMember(declaration) || this.isHidden(declaration)) return plain;
    this.#numberMembersAround(declaration);
    return this.#numbered.get(declaration.index);
  }

  /** @param {Node} node */
  isHidden(node) {
    const hidden = this.#hidden;
    if (hidden.length === 0) return false;
    // It is inside a range if an odd number of the boundaries are at or before its start.
    const start = node.getStart();
    let [low, high] = [0, hidden.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (hidden[middle] <= start) low = middle + 1;
      else high = middle;
    }
    return low % 2 === 1 && node.end <= hidden[low];
  }

  /**
   * The name that scip-typescript gives a declaration without counting.
   * @param {Node} node
   * @returns {string | undefined}
   */
  #plainName(node) {
    switch (node.kind) {
      case Kind.SourceFile:
        return "";
      case Kind.ModuleBlock:
      case Kind.VariableStatement:
      case Kind.VariableDeclarationList:
        return this.#plainName(node.parent);
    }
    if (!suffixOf(node)) return undefined;
    if (!this.#plain.has(node.index)) {
      const owner = this.#plainName(node.parent);
      const own = owner === undefined ? undefined : descriptor(node);
      this.#plain.set(node.index, own && owner + own);
    }
    return this.#plain.get(node.index);
  }

  /**
   * The name of what a module can export but scip-typescript leaves local.
   * @param {Node} node
   * @returns {string | undefined}
   */
  #topLevelName(node) {
    if (node.kind === Kind.ExportAssignment) {
      const owner = this.#plainName(node.parent);
      return owner === undefined ? undefined : owner + (node.isExportEquals ? "`export=`." : "default.");
    }
    const root = rootOfBinding(node);
    if (root.kind !== Kind.VariableDeclaration) return undefined;
    const owner = this.#plainName(root.parent);
    const name = firstBoundName(node.name);
    return owner === undefined || !name ? undefined : `${owner}${escape(name)}.`;
  }

  /**
   * Numbers the members in the top-level statement around `node`, and in those that it merges with.
   * @param {Node} node
   */
  #numberMembersAround(node) {
    this.#unnumbered ??= groupByName(this.#file);
    const group = declaredName(topLevelPart(node));
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const part of this.#unnumbered.get(group) ?? []) {
      walk(part, "", (inner, owner) => {
        const plain = this.#plainName(inner) ?? this.#topLevelName(inner);
        if (plain !== undefined) return plain;
        const key = isMember(inner) ? nameOf(inner) : undefined;
        if (!key) return inner.kind === Kind.Block && this.isHidden(inner) ? undefined : owner;
        if (this.isHidden(inner)) return undefined;
        const isMethod = inner.kind === Kind.MethodDeclaration || inner.kind === Kind.MethodSignature;
        const own = escape(keyText(key)) + (isMethod ? "()." : ".");
        const number = counts.get(owner + own) ?? 0;
        counts.set(owner + own, number + 1);
        const name = `${owner}${number}:${own}`;
        this.#numbered.set(inner.index, name);
        return name;
      });
    }
    this.#unnumbered.delete(group);
  }
}

/**
 * The mark that follows the name of such a declaration in a symbol.
 * @param {Node} node
 */
function suffixOf(node) {
  switch (node.kind) {
    case Kind.ClassDeclaration:
    case Kind.ClassExpression:
    case Kind.InterfaceDeclaration:
    case Kind.EnumDeclaration:
    case Kind.TypeAliasDeclaration:
    case Kind.JSTypeAliasDeclaration:
      return "#";
    case Kind.FunctionDeclaration:
    case Kind.MethodDeclaration:
    case Kind.MethodSignature:
    case Kind.Constructor:
    case Kind.GetAccessor:
    case Kind.SetAccessor:
      return "().";
    case Kind.PropertyDeclaration:
    case Kind.PropertySignature:
    case Kind.EnumMember:
    case Kind.VariableDeclaration:
      return ".";
    case Kind.ModuleDeclaration:
      return "/";
    case Kind.Parameter:
      return ")";
    case Kind.TypeParameter:
      return "]";
    default:
      return undefined;
  }
}

/**
 * @param {Node} node
 * @returns {string | undefined}
 */
function descriptor(node) {
  const { kind, name } = node;
  if (kind === Kind.Constructor) return CONSTRUCTOR;
  if (!name) return node.modifierFlags & ModifierFlags.Default ? `default${suffixOf(node)}` : undefined;
  if (isPattern(name) || name.pos === name.end) return undefined;
  const accessor = kind === Kind.GetAccessor ? "<get>" : kind === Kind.SetAccessor ? "<set>" : "";
  const mark = hasInstanceNamesake(node) ? "<static>" : "";
  const opening = kind === Kind.Parameter ? "(" : kind === Kind.TypeParameter ? "[" : "";
  return opening + escape(mark + accessor + spelling(name)) + suffixOf(node);
}

/**
 * Whether it is a static member, and the instances of its class have one of the same name.
 * @param {Node} node
 */
function hasInstanceNamesake(node) {
  const isNamesake = (/** @type {Node} */ other) => other.name && node.name && keyText(other.name) === keyText(node.name);
  return isStatic(node) && [...(node.parent.members ?? [])].some((other) => !isStatic(other) && isNamesake(other));
}

/**
 * The top-level statement around a node, or in a list of variables the one variable.
 * @param {Node} node
 */
function topLevelPart(node) {
  let variable = node;
  for (; node.parent.kind !== Kind.SourceFile; node = node.parent) {
    if (node.kind === Kind.VariableDeclaration) variable = node;
  }
  return node.kind === Kind.VariableStatement ? variable : node;
}

/** @param {Node} part */
function declaredName(part) {
  const isDefault = part.kind === Kind.ExportAssignment || part.modifierFlags & ModifierFlags.Default;
  return firstBoundName(part.name) ?? (isDefault ? "default" : "");
}

/** @param {SourceFile} file */
function groupByName(file) {
  /** @type {Map<string, Node[]>} */
  const groups = new Map();
  for (const statement of file.statements ?? []) {
    for (const part of statement.declarationList?.declarations ?? [statement]) {
      const name = declaredName(part);
      const group = groups.get(name);
      if (group) group.push(part);
      else groups.set(name, [part]);
    }
  }
  return groups;
}
