// Collects one file's occurrences, and puts them in the form and order in which they are stored.

import { basename } from "node:path";

import { commentHost } from "./comments.mjs";
import { describe, describeFile } from "./descriptions.mjs";
import { nameOf } from "./syntax.mjs";
import { Kind } from "./typescript.mjs";

/** @import { Tree } from "./trees.mjs" */
/** @import { Description, Document, Node, Target } from "./types.d.ts" */
/** @typedef {{ description: Description, implements: [Target, boolean][] }} Defined */

export class DocumentBuilder {
  /** @type {Tree} */
  #tree;
  /** @type {Map<Node, Target>} */
  #own = new Map();
  #locals = 0;
  /** @type {{ start: number, end: number, target: Target }[]} */
  #references = [];
  /** @type {Map<Node, Defined>} */
  definitions = new Map();
  /** @type {[string, string][]} */
  unnamed = [];

  /** @param {Tree} tree */
  constructor(tree) {
    this.#tree = tree;
  }

  /**
   * The symbol of one of the file's declarations.
   * @param {Node} declaration
   * @returns {Target}
   */
  target(declaration) {
    let target = this.#own.get(declaration);
    if (!target) {
      target = this.#tree.target(declaration) ?? { name: `local ${this.#locals++}` };
      this.#own.set(declaration, target);
    }
    return target;
  }

  /**
   * @param {Node} name
   * @param {Target} target
   */
  refer(name, target) {
    if (!this.#tree.isAdded(name)) this.#references.push({ start: name.getStart(), end: name.end, target });
  }

  /** @param {Node} declaration */
  define(declaration) {
    if (this.definitions.has(declaration) || this.#tree.isAdded(declaration)) return;
    this.target(declaration);
    this.definitions.set(declaration, { description: describe(declaration), implements: [] });
  }

  /**
   * @param {string[]} faults
   * @returns {Document}
   */
  finish(faults) {
    const { file, planned } = this.#tree;
    /** @type {Target[]} */
    const symbols = [];
    /** @type {Map<string, number>} */
    const numbers = new Map();
    /** @type {Map<Target, number>} */
    const known = new Map();
    /** @param {Target} target */
    const numberOf = (target) => {
      let number = known.get(target);
      if (number === undefined) {
        // Overloads are several declarations with one symbol. It is deprecated only if all of them are.
        const key = `${target.file ?? ""}\0${target.name}`;
        number = numbers.get(key) ?? symbols.push(target) - 1;
        if (target.deprecated === undefined) symbols[number] = { ...symbols[number], deprecated: undefined };
        numbers.set(key, number);
        known.set(target, number);
      }
      return number;
    };
    /** @type {(start: number, end: number) => number[]} */
    const range = (start, end) => {
      const [first, last] = [file.getLineAndCharacterOfPosition(start), file.getLineAndCharacterOfPosition(end)];
      return [first.line, first.character, last.line, last.character];
    };

    const definitions = [
      {
        symbol: numberOf(this.target(file)),
        range: range(0, 0),
        enclosingRange: range(0, planned?.end ?? file.end),
        description: describeFile(basename(planned?.path ?? "")),
        implements: /** @type {[number, boolean][]} */ ([]),
      },
    ];
    /** The start and symbol of each occurrence so far. @type {Set<number>} */
    const seen = new Set();
    /** @type {(start: number, symbol: number) => boolean} */
    const isNew = (start, symbol) => seen.size < seen.add(symbol * (file.end + 1) + start).size;
    for (const [declaration, defined] of this.definitions) {
      const [start, end] = placeOfName(declaration, file.text);
      const symbol = numberOf(this.target(declaration));
      if (!isNew(start, symbol)) continue;
      definitions.push({
        symbol,
        range: range(start, end),
        enclosingRange: range(...extentOf(declaration)),
        description: defined.description,
        implements: defined.implements.map(([target, isReference]) => [numberOf(target), isReference]),
      });
    }

    const references = [];
    for (const { start, end, target } of this.#references.sort((left, right) => left.start - right.start)) {
      const symbol = numberOf(target);
      if (isNew(start, symbol)) references.push(symbol, ...range(start, end));
    }
    return { symbols, references, definitions, unnamed: this.unnamed, faults: [...new Set(faults)] };
  }
}

/**
 * The start and end of a declaration's name, or of the keyword that stands for one.
 * @param {Node} declaration
 * @param {string} text
 * @returns {[number, number]}
 */
function placeOfName(declaration, text) {
  const name = nameOf(declaration);
  if (name) return [name.getStart(), name.end];
  const modifiers = [...(declaration.modifiers ?? [])];
  const keyword = modifiers.find(({ kind }) => kind === Kind.DefaultKeyword);
  if (keyword) return [keyword.getStart(), keyword.end];
  const from = modifiers.at(-1)?.end ?? declaration.getStart();
  const pattern = /constructor|default|=|$/g;
  pattern.lastIndex = from;
  const { index, 0: word } = /** @type {RegExpExecArray} */ (pattern.exec(text));
  return [index, index + word.length];
}

/**
 * The start and end of a whole declaration, with its doc comment.
 * @param {Node} declaration
 * @returns {[number, number]}
 */
function extentOf(declaration) {
  const host = commentHost(declaration);
  const start = Math.min(host.getStart(), host.jsDoc?.at(-1)?.getStart() ?? Infinity);
  return [start, declaration.end];
}
