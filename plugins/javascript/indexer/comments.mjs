// What a declaration's doc comment says.

import { Kind } from "./typescript.mjs";

/** @import { Node } from "./types.d.ts" */

/**
 * The node that holds a declaration's doc comment. The first variable of a statement has the statement's.
 * @param {Node} declaration
 */
export function commentHost(declaration) {
  if (declaration.kind === Kind.BinaryExpression) return declaration.parent;
  if (declaration.kind !== Kind.VariableDeclaration) return declaration;
  const list = declaration.parent;
  const isFirst = list.parent.kind === Kind.VariableStatement && list.declarations?.[0] === declaration;
  return isFirst ? list.parent : declaration;
}

/**
 * @param {Node} declaration
 * @returns {string}
 */
export function docComment(declaration) {
  const own = commentHost(declaration).jsDoc?.at(-1);
  if (own || declaration.kind !== Kind.Parameter) return textOf(own);
  const name = declaration.name?.getText();
  const isOwn = (/** @type {Node} */ tag) => tag.kind === Kind.JSDocParameterTag && tag.name?.getText() === name;
  return textOf(tagsOf(declaration.parent).find(isOwn));
}

/**
 * The text of a declaration's `@deprecated` tag, if it has one.
 * @param {Node} declaration
 * @returns {string | undefined}
 */
export function deprecation(declaration) {
  const tag = tagsOf(declaration).find(({ kind }) => kind === Kind.JSDocDeprecatedTag);
  return tag && textOf(tag);
}

/** @param {Node} declaration */
function tagsOf(declaration) {
  return [...(commentHost(declaration).jsDoc?.at(-1)?.tags ?? [])];
}

/** @param {Node | undefined} node A doc comment, or one of its tags. */
function textOf(node) {
  let text = "";
  for (const part of node?.comment ?? []) {
    text += part.kind === Kind.JSDocText ? part.text : part.getText();
  }
  return text.trim();
}
