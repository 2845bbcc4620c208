// Questions about syntax trees that need no compiler.

import { Kind, NodeFlags } from "./typescript.mjs";

/** @import { Node } from "./types.d.ts" */

/** The kinds of node that have a body to run. */
export const FUNCTIONS = new Set([
  Kind.FunctionDeclaration,
  Kind.FunctionExpression,
  Kind.ArrowFunction,
  Kind.MethodDeclaration,
  Kind.Constructor,
  Kind.GetAccessor,
  Kind.SetAccessor,
]);

/**
 * Whether the node can declare a member of an object, a class, an interface or an enum.
 * @param {Node} node
 */
export function isMember(node) {
  switch (node.kind) {
    case Kind.PropertyAssignment:
    case Kind.ShorthandPropertyAssignment:
    case Kind.PropertyDeclaration:
    case Kind.PropertySignature:
    case Kind.MethodDeclaration:
    case Kind.MethodSignature:
    case Kind.GetAccessor:
    case Kind.SetAccessor:
    case Kind.EnumMember:
      return true;
    case Kind.Parameter:
      return node.parent.kind === Kind.Constructor && node.modifierFlags !== 0;
    case Kind.BinaryExpression:
      return node.operatorToken?.kind === Kind.EqualsToken && node.left?.kind === Kind.PropertyAccessExpression;
    default:
      return false;
  }
}

/**
 * The node that spells a declaration's name. In `a.b = 1`, which can declare `b`, it is `b`.
 * @param {Node} declaration
 */
export function nameOf(declaration) {
  return declaration.kind === Kind.BinaryExpression ? declaration.left?.name : declaration.name;
}

/**
 * The name that a key gives its member: `a` for `a`, `"a"` and `["a"]`.
 * @param {Node} key
 * @returns {string}
 */
export function keyText(key) {
  switch (key.kind) {
    case Kind.StringLiteral:
    case Kind.NoSubstitutionTemplateLiteral:
    case Kind.NumericLiteral:
      return key.text;
    case Kind.ComputedPropertyName:
      return key.expression?.kind === Kind.StringLiteral ? key.expression.text : spelling(key);
    default:
      return key.getText();
  }
}

/**
 * A name as it is written. A computed one loses its comments and spaces, which other files do not see.
 * @param {Node} name
 */
export function spelling(name) {
  const text = name.getText();
  return name.kind === Kind.ComputedPropertyName ? text.replace(/\/\*[^]*?\*\/|\/\/.*|\s/g, "") : text;
}

/** @param {Node} node */
export function isPattern(node) {
  return node.kind === Kind.ObjectBindingPattern || node.kind === Kind.ArrayBindingPattern;
}

/**
 * The variable or parameter whose pattern holds a binding element, or else the node itself.
 * @param {Node} node
 */
export function rootOfBinding(node) {
  while (node.kind === Kind.BindingElement) node = node.parent.parent;
  return node;
}

/**
 * The first variable that a name or a pattern binds.
 * @param {Node | undefined} name
 * @returns {string | undefined}
 */
export function firstBoundName(name) {
  if (!name || !isPattern(name)) return name?.getText();
  for (const element of name.elements ?? []) {
    const found = firstBoundName(element.name);
    if (found) return found;
  }
  return undefined;
}

/** @param {Node} node */
export function isClassOrInterface(node) {
  const { kind } = node;
  return kind === Kind.ClassDeclaration || kind === Kind.ClassExpression || kind === Kind.InterfaceDeclaration;
}

/** @param {Node} node */
export function isInJavaScript(node) {
  return (node.flags & NodeFlags.JavaScriptFile) !== 0;
}

/**
 * Visits a node and all below it in source order, without recursion, since trees can be very deep.
 * @template State
 * @param {Node} root
 * @param {State} state
 * @param {(node: Node, state: State) => State | undefined} visit Gives the children's state, or nothing to skip them.
 */
export function walk(root, state, visit) {
  const nodes = [root];
  const states = [state];
  /** @param {Node} child */
  const push = (child) => void nodes.push(child);
  for (let node = nodes.pop(); node; node = nodes.pop()) {
    const inner = visit(node, /** @type {State} */ (states.pop()));
    if (inner === undefined) continue;
    const first = nodes.length;
    node.forEachChild(push);
    for (let low = first, high = nodes.length - 1; low < high; low++, high--) {
      const lowest = nodes[low];
      nodes[low] = nodes[high];
      nodes[high] = lowest;
    }
    while (states.length < nodes.length) states.push(inner);
  }
}

/** @param {Node} member */
export function isStatic(member) {
  return [...(member.modifiers ?? [])].some(({ kind }) => kind === Kind.StaticKeyword);
}

/**
 * Tells a member from all others of its class. A static one overrides only a static one.
 * @param {Node} member
 * @param {Node} name
 */
export function memberKey(member, name) {
  return (isStatic(member) ? "static " : "") + keyText(name);
}
