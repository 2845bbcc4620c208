// The members that keys of literals, JSX attributes and patterns refer to, and those that a member overrides.

import { isClassOrInterface, keyText, memberKey } from "./syntax.mjs";
import { Kind, SymbolFlags, TypeFlags } from "./typescript.mjs";

/** @import { ProtocolSymbolResponse as CompilerSymbol, TypeResponse as Type } from "typescript/proto" */
/** @import { Program } from "./program.mjs" */
/** @import { Tree, Trees } from "./trees.mjs" */
/** @import { Node, Target } from "./types.d.ts" */

/** The types that can have members that a literal sets. */
const OBJECT_LIKE = TypeFlags.Object | TypeFlags.UnionOrIntersection | TypeFlags.Instantiable;

/**
 * The declarations of the symbols, with each import and re-export followed to its end. An import that
 * leads nowhere keeps its own declaration.
 * @param {Program} program
 * @param {(CompilerSymbol | undefined)[]} symbols
 * @returns {string[][]} Handles.
 */
export function declarationsOf(program, symbols) {
  /** @type {Map<number, CompilerSymbol>} */
  const aliases = new Map();
  for (const symbol of symbols) {
    if (symbol && symbol.flags & SymbolFlags.Alias) aliases.set(symbol.reference.id, symbol);
  }
  const asked = [...aliases.values()];
  const requests = asked.map((alias) => ({ symbol: alias.reference }));
  program.ask("getAliasedSymbol", requests).forEach((target, at) => {
    if (target?.declarations?.length) aliases.set(asked[at].reference.id, target);
  });
  return symbols.map((symbol) => (symbol ? ((aliases.get(symbol.reference.id) ?? symbol).declarations ?? []) : []));
}

/** A class or an interface, with its members' symbols by name. */
/** @typedef {{ target: Target | undefined, members: Map<string, Target[]>, parents: string[] }} Ancestor */

export class Members {
  /** @type {Program} */
  #program;
  /** @type {Trees} */
  #trees;
  /** The handles of a property's declarations, by the id of a type and a name. @type {Map<string, string[]>} */
  #properties = new Map();
  /** The object types in a union, by its id. @type {Map<number, number[]>} */
  #alternatives = new Map();
  /** By the handle of the declaration. @type {Map<string, Ancestor | undefined>} */
  #ancestors = new Map();

  /**
   * @param {Program} program
   * @param {Trees} trees
   */
  constructor(program, trees) {
    this.#program = program;
    this.#trees = trees;
  }

  /**
   * For each element of a pattern, the declarations of the property that it takes.
   * @param {Tree} tree
   * @param {Node[]} elements
   * @returns {string[][]}
   */
  destructured(tree, elements) {
    const types = this.#typesOfParents("getTypeAtLocation", tree, elements);
    const hasMembers = (/** @type {Type | undefined} */ type) => type && !(type.flags & TypeFlags.Any);
    const wanted = elements.map((element, at) => ({
      types: hasMembers(types[at]) ? [/** @type {Type} */ (types[at]).id] : [],
      name: keyText(/** @type {Node} */ (element.propertyName ?? element.name)),
    }));
    this.#loadProperties(wanted);
    return wanted.map(({ types, name }) => types.flatMap((type) => this.#property(type, name)));
  }

  /**
   * For each key, the declarations of the member that it sets in the type that its literal is expected to have.
   * @param {Tree} tree
   * @param {Node[]} keys
   * @returns {{ handles: string[], isCertain: boolean }[]} `isCertain` if every expected type has the member.
   */
  expected(tree, keys) {
    const types = this.#typesOfParents("getContextualType", tree, keys);
    this.#loadAlternatives(types);
    const wanted = keys.map((key, at) => {
      const type = types[at];
      const own = type && type.flags & OBJECT_LIKE ? [type.id] : [];
      const alternatives = (type && this.#alternatives.get(type.id)) ?? own;
      return { types: [...own, ...alternatives], own, alternatives, name: keyText(/** @type {Node} */ (key.name)) };
    });
    this.#loadProperties(wanted);
    const fits = this.#fitting(tree, keys, wanted);
    return wanted.map(({ own, alternatives, name }, at) => {
      const common = own.flatMap((type) => this.#property(type, name));
      const chosen = fits.get(keys[at].parent) ?? (common.length > 0 ? own : alternatives);
      const handles = chosen.flatMap((type) => this.#property(type, name));
      return { handles: handles.length > 0 ? handles : common, isCertain: common.length > 0 };
    });
  }

  /**
   * The declarations of what a key of `module.exports = { a, b: c }` exports. Any other declaration has none.
   * @param {string} handle
   * @returns {string[]}
   */
  exportedValue(handle) {
    if (!/\.c?jsx?$/.test(handle)) return [];
    const [tree, key] = this.#trees.declaration(handle);
    const isShorthand = key.kind === Kind.ShorthandPropertyAssignment;
    const value = isShorthand ? key : key.kind === Kind.PropertyAssignment ? key.initializer : undefined;
    if (!value || !(isShorthand || value.kind === Kind.Identifier)) return [];
    if (key.parent.parent.left?.getText() !== "module.exports") return [];
    const method = isShorthand ? "getShorthandAssignmentValueSymbol" : "getSymbolAtLocation";
    return declarationsOf(this.#program, this.#program.ask(method, [{ location: tree.handle(value) }]))[0];
  }

  /**
   * The classes and interfaces that one extends or implements, directly or not.
   * @param {Tree} tree
   * @param {Node} declaration
   * @returns {Ancestor[]}
   */
  ancestors(tree, declaration) {
    const handles = new Set(this.#parents(tree, declaration));
    const found = [];
    // A set's iterator also visits what is added on the way.
    for (const handle of handles) {
      const ancestor = this.#ancestor(handle);
      ancestor?.parents.forEach((parent) => handles.add(parent));
      if (ancestor) found.push(ancestor);
    }
    return found;
  }

  /**
   * @param {Tree} tree
   * @param {Node} declaration
   */
  #parents(tree, declaration) {
    const bases = [...(declaration.heritageClauses ?? [])].flatMap((clause) => [...(clause.types ?? [])]);
    const names = bases.map((base) => base.expression ?? base.typeName ?? base);
    const locations = names.map((name) => tree.handle(name.name ?? name.right ?? name));
    return declarationsOf(this.#program, this.#program.symbolsAt(locations)).flat();
  }

  /** @param {string} handle */
  #ancestor(handle) {
    if (this.#ancestors.has(handle)) return this.#ancestors.get(handle);
    const [tree, node] = this.#trees.declaration(handle);
    /** @type {Ancestor | undefined} */
    let ancestor;
    if (isClassOrInterface(node)) {
      ancestor = { target: tree.target(node), members: new Map(), parents: this.#parents(tree, node) };
      for (const member of node.members ?? []) {
        const target = member.name && member.name.kind !== Kind.PrivateIdentifier && tree.target(member);
        if (!target || !member.name) continue;
        const name = memberKey(member, member.name);
        ancestor.members.set(name, [...(ancestor.members.get(name) ?? []), target]);
      }
    }
    this.#ancestors.set(handle, ancestor);
    return ancestor;
  }

  /**
   * One type for each node, that of its parent.
   * @param {"getTypeAtLocation" | "getContextualType"} method
   * @param {Tree} tree
   * @param {Node[]} nodes
   */
  #typesOfParents(method, tree, nodes) {
    const parents = [...new Set(nodes.map((node) => node.parent))];
    const requests = parents.map((parent) => ({ location: tree.handle(parent) }));
    const types = new Map(this.#program.ask(method, requests).map((type, at) => [parents[at], type]));
    return nodes.map((node) => types.get(node.parent));
  }

  /** @param {(Type | undefined)[]} types */
  #loadAlternatives(types) {
    const ids = types.flatMap((type) => (type && type.flags & TypeFlags.Union ? [type.id] : []));
    const unions = [...new Set(ids)].filter((id) => !this.#alternatives.has(id));
    const requests = unions.map((objectId) => ({ objectId }));
    this.#program.ask("getTypesOfType", requests).forEach((parts, at) => {
      const objects = (parts ?? []).filter((part) => part.flags & OBJECT_LIKE).map((part) => part.id);
      this.#alternatives.set(unions[at], objects);
    });
  }

  /**
   * For each literal with a key that several of its expected types declare, the types that it fits.
   * @param {Tree} tree
   * @param {Node[]} keys
   * @param {{ alternatives: number[], name: string }[]} wanted
   * @returns {Map<Node, number[]>}
   */
  #fitting(tree, keys, wanted) {
    /** @type {Map<Node, number[]>} */
    const unclear = new Map();
    wanted.forEach(({ alternatives, name }, at) => {
      const literal = keys[at].parent;
      if (literal.kind !== Kind.ObjectLiteralExpression || alternatives.length < 2) return;
      const declarations = new Set(alternatives.flatMap((type) => this.#property(type, name)));
      if (declarations.size > 1) unclear.set(literal, alternatives);
    });
    const literals = [...unclear];
    const locations = literals.map(([literal]) => ({ location: tree.handle(literal) }));
    const sources = this.#program.ask("getTypeAtLocation", locations);
    const pairs = literals.flatMap(([, targets], at) => targets.map((target) => ({ source: sources[at]?.id ?? 0, target })));
    const verdicts = this.#program.ask("isTypeAssignableTo", pairs).values();
    for (const [literal, targets] of literals) {
      const fitting = targets.filter(() => verdicts.next().value);
      if (fitting.length > 0) unclear.set(literal, fitting);
    }
    return unclear;
  }

  /** @param {{ types: number[], name: string }[]} wanted */
  #loadProperties(wanted) {
    /** @type {Map<string, { type: number, name: string }>} */
    const missing = new Map();
    for (const { types, name } of wanted) {
      for (const type of types) {
        if (!this.#properties.has(`${type} ${name}`)) missing.set(`${type} ${name}`, { type, name });
      }
    }
    const found = declarationsOf(this.#program, this.#program.ask("getPropertyOfType", [...missing.values()]));
    [...missing.keys()].forEach((key, at) => this.#properties.set(key, found[at]));
  }

  /**
   * @param {number} type
   * @param {string} name
   */
  #property(type, name) {
    return this.#properties.get(`${type} ${name}`) ?? [];
  }
}
