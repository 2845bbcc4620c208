// What the index says about a symbol: its kind, its signature and its doc comment.

import { docComment } from "./comments.mjs";
import { keyText, nameOf, rootOfBinding, walk } from "./syntax.mjs";
import { Kind, ModifierFlags, NodeFlags } from "./typescript.mjs";

/** @import { Program } from "./program.mjs" */
/** @import { Tree } from "./trees.mjs" */
/** @import { Description, Node } from "./types.d.ts" */

/** An external symbol's signature is its source text, which can be as long as a file. */
const LONGEST_EXTERNAL_SIGNATURE = 320;

/**
 * For each kind of declaration: SCIP's kind, the words before the name, and what the compiler adds after it.
 * @type {Map<number, [kind: string, label: string, rest?: "type" | "signature" | "value"]>}
 */
const FORMS = new Map([
  [Kind.ClassDeclaration, ["Class", "class "]],
  [Kind.ClassExpression, ["Class", "class "]],
  [Kind.InterfaceDeclaration, ["Interface", "interface "]],
  [Kind.EnumDeclaration, ["Enum", "enum "]],
  [Kind.EnumMember, ["EnumMember", "(enum member) ", "value"]],
  [Kind.TypeAliasDeclaration, ["TypeAlias", "type "]],
  [Kind.JSTypeAliasDeclaration, ["TypeAlias", "type "]],
  [Kind.TypeParameter, ["TypeParameter", "(type parameter) "]],
  [Kind.ModuleDeclaration, ["Namespace", "namespace "]],
  [Kind.SourceFile, ["Module", "module "]],
  [Kind.FunctionDeclaration, ["Function", "function ", "signature"]],
  [Kind.FunctionExpression, ["Function", "function ", "signature"]],
  [Kind.MethodDeclaration, ["Method", "(method) ", "signature"]],
  [Kind.MethodSignature, ["Method", "(method) ", "signature"]],
  [Kind.Constructor, ["Constructor", "", "signature"]],
  [Kind.GetAccessor, ["Getter", "get ", "type"]],
  [Kind.SetAccessor, ["Setter", "set ", "type"]],
  [Kind.Parameter, ["Parameter", "(parameter) ", "type"]],
  [Kind.VariableDeclaration, ["Variable", "var ", "type"]],
  [Kind.ExportAssignment, ["Variable", "export ", "type"]],
]);

/** @param {Node} declaration */
function formOf(declaration) {
  return FORMS.get(rootOfBinding(declaration).kind) ?? ["Property", "(property) ", "type"];
}

/** @param {Node} declaration */
function kindOf(declaration) {
  const root = rootOfBinding(declaration);
  const value = declaration.initializer?.kind;
  const isFunction = value === Kind.ArrowFunction || value === Kind.FunctionExpression;
  if (root.kind === Kind.VariableDeclaration) {
    if (isFunction && root === declaration) return "Function";
    if (root.parent.flags & NodeFlags.Constant) return "Constant";
  }
  const isParameterProperty = declaration.kind === Kind.Parameter && declaration.modifierFlags !== ModifierFlags.None;
  return isParameterProperty ? "Property" : formOf(declaration)[0];
}

/** @param {Node} declaration */
function displayName(declaration) {
  if (declaration.kind === Kind.Constructor) return "constructor";
  const name = nameOf(declaration);
  return name ? keyText(name) : "default";
}

/**
 * A description without the part of the signature that only the compiler knows.
 * @param {Node} declaration
 * @returns {Description}
 */
export function describe(declaration) {
  const name = displayName(declaration);
  const signature = formOf(declaration)[1] + (nameOf(declaration)?.getText() ?? name);
  return { kind: kindOf(declaration), displayName: name, signature, comment: docComment(declaration) };
}

/**
 * @param {string} name The file's name.
 * @returns {Description}
 */
export function describeFile(name) {
  return { kind: "Module", displayName: name, signature: `module "${name}"`, comment: "" };
}

/**
 * Describes a declaration outside the index by its source text, which needs no type checking.
 * @param {Node} declaration
 * @param {string} text The text of its file.
 * @returns {Description}
 */
export function describeExternal(declaration, text) {
  const description = describe(declaration);
  const [, label, rest] = formOf(declaration);
  const name = nameOf(declaration);
  if (rest && name) {
    const written = withoutValues(declaration, name, text).replace(/[;,]$/, "");
    const isLong = written.length > LONGEST_EXTERNAL_SIGNATURE;
    description.signature = label + (isLong ? `${written.slice(0, LONGEST_EXTERNAL_SIGNATURE).replace(/[\ud800-\udbff]$/, "")}...` : written);
  }
  return description;
}

/** A comment, or in the group a string, which may hold what looks like one. */
const COMMENT_OR_STRING = /\/\*[^]*?(?:\*\/|$)|\/\/.*|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`)/g;

/**
 * A declaration from its name to its body, on one line, without values, defaults, decorators and comments.
 * @param {Node} declaration
 * @param {Node} name
 * @param {string} text The text of its file.
 */
function withoutValues(declaration, name, text) {
  if (declaration.kind === Kind.BinaryExpression) return name.getText();
  // Twice as much as is shown leaves room for what is taken out.
  const end = Math.min(declaration.body?.pos ?? declaration.end, name.end + 2 * LONGEST_EXTERNAL_SIGNATURE);
  let written = "";
  let position = name.getStart();
  walk(declaration, true, (node) => {
    if (node.pos >= end || node.end <= position) return undefined;
    const isValue = node !== declaration && node.parent.initializer === node;
    if (!isValue && node.kind !== Kind.Decorator) return true;
    // A value starts right after its `=` or `:`.
    written += isValue ? text.slice(position, node.pos - 1).trimEnd() : text.slice(position, node.pos);
    position = node.end;
    return undefined;
  });
  written += text.slice(position, end);
  return written.replace(COMMENT_OR_STRING, (_, string) => string ?? " ").replace(/\s+/g, " ").trimEnd();
}

/** Completes signatures with the types that the compiler infers. */
export class Signatures {
  /** @type {Program} */
  #program;
  /** Each type as text, by its id. @type {Map<number, string>} */
  #types = new Map();

  /** @param {Program} program */
  constructor(program) {
    this.#program = program;
  }

  /**
   * @param {Tree} tree
   * @param {[Node, Description][]} described Declarations in `tree`, with what `describe` gave for them.
   */
  complete(tree, described) {
    const program = this.#program;
    /** @param {string} rest */
    const ending = (rest) => described.filter(([declaration]) => formOf(declaration)[2] === rest);
    /** @param {[Node, Description]} entry */
    const at = ([declaration]) => ({ location: tree.handle(declaration) });

    const typed = ending("type");
    const names = typed.map(([declaration]) => ({
      location: tree.handle(nameOf(declaration) ?? declaration.expression ?? declaration),
    }));
    const types = program.ask("getTypeAtLocation", names).map((type) => type?.id);
    const unprinted = [...new Set(types)].flatMap((type) => (type && !this.#types.has(type) ? [{ type }] : []));
    program.ask("typeToString", unprinted).forEach((text, at) => this.#types.set(unprinted[at].type, `${text ?? "any"}`));
    typed.forEach(([, description], at) => (description.signature += `: ${this.#types.get(types[at] ?? 0) ?? "any"}`));

    const callable = ending("signature");
    const signatures = program.ask("getSignatureFromDeclaration", callable.map(at));
    const found = signatures.flatMap((signature, at) => (signature ? [{ signature: signature.id, at }] : []));
    const texts = program.ask("signatureToString", found.map(({ signature }) => ({ signature })));
    // The compiler prints a constructor's signature with `new`.
    found.forEach(({ at }, number) => (callable[at][1].signature += (texts[number] ?? "").replace(/^new /, "")));

    const constant = ending("value");
    program.ask("getConstantValue", constant.map(at)).forEach((found, at) => {
      if (typeof found?.value === "number") constant[at][1].signature += ` = ${found.value}`;
    });
  }
}
