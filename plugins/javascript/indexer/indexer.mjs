// Indexes the files of one program.

import { Signatures } from "./descriptions.mjs";
import { DocumentBuilder } from "./document.mjs";
import { Members, declarationsOf } from "./members.mjs";
import { CONSTRUCTOR } from "./names.mjs";
import { FileNames, isRequired, lookUp } from "./scopes.mjs";
import { isClassOrInterface, isMember, keyText, memberKey, nameOf } from "./syntax.mjs";
import { Kind } from "./typescript.mjs";

/** @import { Program } from "./program.mjs" */
/** @import { Tree, Trees } from "./trees.mjs" */
/** @import { Document, Node, Scope, Target, Use } from "./types.d.ts" */

export class Indexer {
  /** @type {Program} */
  program;
  /** @type {Trees} */
  trees;
  /** @type {Members} */
  members;
  /** @type {Signatures} */
  signatures;

  /**
   * @param {Program} program
   * @param {Trees} trees
   */
  constructor(program, trees) {
    trees.use(program);
    this.program = program;
    this.trees = trees;
    this.members = new Members(program, trees);
    this.signatures = new Signatures(program);
  }

  /**
   * @param {string} file
   * @returns {Document}
   */
  index(file) {
    return new FileIndexer(this, this.trees.open(file)).run();
  }
}

class FileIndexer {
  /** @type {Indexer} */
  #shared;
  /** @type {Tree} */
  #tree;
  /** @type {DocumentBuilder} */
  #document;
  /** What each name that was taken from `await import()` stands for. @type {Map<Node, string[]>} */
  #imported = new Map();

  /**
   * @param {Indexer} shared
   * @param {Tree} tree
   */
  constructor(shared, tree) {
    this.#shared = shared;
    this.#tree = tree;
    this.#document = new DocumentBuilder(tree);
  }

  run() {
    const { program, signatures } = this.#shared;
    const document = this.#document;
    const names = new FileNames(this.#tree.file);
    for (const declaration of names.declarations) document.define(declaration);
    this.#patterns(names.destructured.filter((element) => !element.propertyName || isTakenFromImport(element)));
    this.#lookups(names);
    this.#keys(names.keys);
    this.#relationships();
    this.#assignedExports();
    const globals = [...document.definitions].filter(([node]) => document.target(node).file !== undefined);
    signatures.complete(this.#tree, globals.map(([node, { description }]) => [node, description]));
    return document.finish(program.faults.splice(0));
  }

  /** @param {Node[]} elements */
  #patterns(elements) {
    this.#shared.members.destructured(this.#tree, elements).forEach((handles, at) => {
      const element = elements[at];
      if (!element.propertyName) this.#referToAll(/** @type {Node} */ (element.name), handles);
      if (isTakenFromImport(element)) this.#imported.set(element, handles);
    });
  }

  /**
   * Resolves the names that refer to something, with one request for those that must mean the same.
   * @param {FileNames} names
   */
  #lookups(names) {
    const tree = this.#tree;
    const { program } = this.#shared;
    /** @type {Node[][]} */
    const groups = names.others.map((node) => [node]);
    /** @type {Map<string, Node[]>} */
    const shared = new Map();
    /** @type {(key: string, node: Node) => void} */
    const share = (key, node) => {
      const group = shared.get(key);
      if (group) group.push(node);
      else shared.set(key, [node]);
    };
    /** @type {(use: Use, isType: boolean) => void} */
    const resolve = (use, isType) => {
      const name = use.node.getText();
      const { declaration, from } = lookUp(use, name, isType);
      if (declaration) this.#referToOwn(use.node, declaration);
      else if (!from || name === "arguments") groups.push([use.node]);
      else share(`${from.node.index} ${isType} ${name}`, use.node);
    };
    names.values.forEach((use) => resolve(use, false));
    names.types.forEach((use) => resolve(use, true));
    names.tags.forEach((node) => share(node.getText(), node));
    for (const group of shared.values()) groups.push(group);
    for (const declaration of names.declarations) {
      if (isRequired(declaration)) groups.push([/** @type {Node} */ (declaration.name)]);
    }

    // The symbol at a shorthand property is the property. Its value takes a request of another kind.
    const isShorthand = (/** @type {Node[]} */ [node]) =>
      node.parent.kind === Kind.ShorthandPropertyAssignment && node.parent.name === node;
    const [shorthands, plain] = [groups.filter(isShorthand), groups.filter((group) => !isShorthand(group))];
    const properties = shorthands.map(([node]) => ({ location: tree.handle(node.parent) }));
    const symbols = program
      .symbolsAt(plain.map(([node]) => tree.handle(node)))
      .concat(program.ask("getShorthandAssignmentValueSymbol", properties));
    const declarations = declarationsOf(program, symbols);
    plain.concat(shorthands).forEach((group, at) => {
      for (const node of group) this.#referToAll(node, declarations[at]);
    });
  }

  /**
   * A key refers to the member that it sets. It also defines a member of its literal, unless the literal
   * can only be seen as the type that it is expected to have.
   * @param {Node[]} keys
   */
  #keys(keys) {
    const tree = this.#tree;
    const isWritten = (/** @type {Node} */ key) => key.name && key.name.pos < key.name.end;
    const named = keys.filter(isWritten);
    this.#shared.members.expected(tree, named).forEach(({ handles, isCertain }, at) => {
      const key = named[at];
      const name = /** @type {Node} */ (key.name);
      const others = handles.filter((handle) => tree.own(handle) !== key);
      const place = name.kind === Kind.ComputedPropertyName ? /** @type {Node} */ (name.expression) : name;
      const targets = this.#referToAll(place, others);
      if (key.kind === Kind.JsxAttribute || isAssignmentPattern(key.parent)) return;
      const mayBeSeen = !tree.names.isHidden(key) && !hasDeclaredType(key.parent);
      if (!isCertain || others.length < handles.length || mayBeSeen) this.#document.define(key);
      this.#document.definitions.get(key)?.implements.push(...targets.filter(isGlobal).map(asOverridden));
    });
  }

  #relationships() {
    const document = this.#document;
    for (const [declaration, defined] of document.definitions) {
      if (!isClassOrInterface(declaration) || !declaration.heritageClauses) continue;
      const ancestors = this.#shared.members.ancestors(this.#tree, declaration);
      for (const { target } of ancestors) {
        if (target) defined.implements.push([target, false]);
      }
      for (const member of declaration.members ?? []) {
        const name = member.name && memberKey(member, member.name);
        const overridden = name ? ancestors.flatMap(({ members }) => members.get(name) ?? []) : [];
        document.definitions.get(member)?.implements.push(...overridden.map(asOverridden));
      }
    }
  }

  /** Importers refer to `module.exports = function a() {}` by the assignment, and `a` then stands for that. */
  #assignedExports() {
    const document = this.#document;
    for (const { expression: assignment } of this.#tree.file.statements ?? []) {
      if (assignment?.operatorToken?.kind !== Kind.EqualsToken || !assignment.right) continue;
      const isExported = /^(module\.exports(\.\w+)?|exports\.\w+)$/.test(assignment.left?.getText() ?? "");
      const isCode = [Kind.FunctionExpression, Kind.ArrowFunction, Kind.ClassExpression].includes(assignment.right.kind);
      if (!isExported || !isCode || !isGlobal(document.target(assignment))) continue;
      document.define(assignment);
      document.definitions.get(assignment.right)?.implements.push(asOverridden(document.target(assignment)));
    }
  }

  /**
   * @param {Node} name
   * @param {string[]} handles The declarations that it refers to.
   * @returns {Target[]} Their symbols.
   */
  #referToAll(name, handles) {
    const { trees, members } = this.#shared;
    const targets = [];
    for (const handle of [...handles, ...handles.flatMap((handle) => members.exportedValue(handle))]) {
      const own = this.#tree.own(handle);
      const target = own ? this.#referToOwn(name, own) : trees.target(handle);
      if (target) targets.push(target);
      if (own) continue;
      if (target) this.#document.refer(name, isConstructed(name) ? constructorOf(trees.declaration(handle)[1], target) : target);
      else this.#noteUnnamed(...trees.declaration(handle));
    }
    return targets;
  }

  /**
   * @param {Node} name
   * @param {Node} declaration
   * @returns {Target | undefined}
   */
  #referToOwn(name, declaration) {
    const document = this.#document;
    if (declaration.kind === Kind.JsxAttribute) return undefined;
    const target = document.target(declaration);
    // Only the compiler knows which assignments declare a member, and which keys are used.
    if (isMember(declaration)) document.define(declaration);
    if (nameOf(declaration) === name && document.definitions.has(declaration)) return target;
    document.refer(name, isConstructed(name) ? constructorOf(declaration, target) : target);
    const imported = this.#imported.get(declaration);
    if (imported) this.#referToAll(name, imported);
    return target;
  }

  /**
   * @param {Tree} tree
   * @param {Node} declaration
   */
  #noteUnnamed(tree, declaration) {
    const name = nameOf(declaration);
    if (tree.planned?.isListed && name && isMember(declaration)) {
      this.#document.unnamed.push([tree.planned.path, keyText(name)]);
    }
  }
}

/** @param {Target} target */
function isGlobal(target) {
  return !target.name.startsWith("local ");
}

/**
 * @param {Target} target
 * @returns {[Target, boolean]}
 */
function asOverridden(target) {
  return [target, true];
}

/**
 * Whether the name is the class in `new a.B()`.
 * @param {Node} name
 */
function isConstructed(name) {
  const callee = name.parent.kind === Kind.PropertyAccessExpression && name.parent.name === name ? name.parent : name;
  return callee.parent.kind === Kind.NewExpression && callee.parent.expression === callee;
}

/**
 * As in scip-typescript, `new` refers to the constructor if the class declares one.
 * @param {Node} declaration
 * @param {Target} target
 * @returns {Target}
 */
function constructorOf(declaration, target) {
  const members = declaration.kind === Kind.ClassDeclaration && isGlobal(target) ? (declaration.members ?? []) : [];
  const hasConstructor = [...members].some(({ kind }) => kind === Kind.Constructor);
  return hasConstructor ? { ...target, name: target.name + CONSTRUCTOR } : target;
}

/**
 * Whether a pattern takes apart `await import("a")`, or the argument of `import("a").then()`.
 * @param {Node} element
 */
function isTakenFromImport(element) {
  const holder = element.parent.parent;
  const call = holder.kind === Kind.Parameter ? holder.parent.parent.expression : holder.initializer;
  const isThen = call?.kind === Kind.PropertyAccessExpression && call.name?.getText() === "then";
  const source = isThen || call?.kind === Kind.AwaitExpression ? call.expression : undefined;
  return source?.kind === Kind.CallExpression && source.expression?.kind === Kind.ImportKeyword;
}

/** The expressions that hand the type they are expected to have on to a literal in them. */
const TRANSPARENT = new Set([
  Kind.ObjectLiteralExpression,
  Kind.PropertyAssignment,
  Kind.ArrayLiteralExpression,
  Kind.ParenthesizedExpression,
]);

/** @param {Node} literal */
function outermostLiteral(literal) {
  while (TRANSPARENT.has(literal.parent.kind)) literal = literal.parent;
  return literal;
}

/**
 * Whether a literal is the value of something with a written type, which is all that its users see.
 * @param {Node} literal
 */
function hasDeclaredType(literal) {
  const { parent } = outermostLiteral(literal);
  return parent.kind !== Kind.SatisfiesExpression && parent.type !== undefined && parent.type.getText() !== "const";
}

/**
 * Whether what looks like a literal is the pattern in `({ a } = b)`.
 * @param {Node} literal
 */
function isAssignmentPattern(literal) {
  const outermost = outermostLiteral(literal);
  const { parent } = outermost;
  return parent.operatorToken?.kind === Kind.EqualsToken && parent.left === outermost;
}
