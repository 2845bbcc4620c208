// Finds every name in a file, and sorts the names by what must be asked about them.
//
// Most names are variables and types whose declaration is plain from the scopes around them. Those
// need no request, or one for all the uses that must mean the same.

import { FUNCTIONS, isInJavaScript, isPattern, rootOfBinding, walk } from "./syntax.mjs";
import { Kind, ModifierFlags, NodeFlags } from "./typescript.mjs";

/** @import { Node, Scope, SourceFile, Use } from "./types.d.ts" */

export class FileNames {
  /** The declarations that get a definition. @type {Node[]} */
  declarations = [];
  /** Names of values that are looked up through the scopes. @type {Use[]} */
  values = [];
  /** Names of types that are looked up through the scopes. @type {Use[]} */
  types = [];
  /** The names of JSX elements such as `div`. @type {Node[]} */
  tags = [];
  /** Other names, each of which the compiler is asked about. @type {Node[]} */
  others = [];
  /** The members of object literals, and JSX attributes. @type {Node[]} */
  keys = [];
  /** The elements of object patterns that take one property. @type {Node[]} */
  destructured = [];

  /** @param {SourceFile} file */
  constructor(file) {
    walk(file, /** @type {Scope} */ ({ node: file }), (node, scope) => this.#visit(node, scope));
  }

  /**
   * @param {Node} node
   * @param {Scope} scope
   * @returns {Scope | undefined} The scope of its children.
   */
  #visit(node, scope) {
    const { kind } = node;
    if (kind === Kind.Identifier || kind === Kind.PrivateIdentifier) {
      if (node.pos < node.end) this.#identifier(node, scope);
      return undefined;
    }
    if (kind === Kind.StringLiteral || kind === Kind.NoSubstitutionTemplateLiteral || kind === Kind.NumericLiteral) {
      if (canNameSymbol(node)) this.others.push(node);
      return undefined;
    }
    if (node.flags & NodeFlags.HasJSDoc) this.#links(node);
    const inner = opensScope(kind) ? { node, outer: scope } : scope;
    this.#declaration(node, scope, inner);
    // Decorators and computed names are evaluated outside the member that they stand on.
    if (kind === Kind.Decorator || kind === Kind.ComputedPropertyName) {
      const member = node.parent.kind === Kind.Parameter ? node.parent.parent : node.parent;
      return scope.node === member ? scope.outer : scope;
    }
    return inner;
  }

  /**
   * @param {Node} node
   * @param {Scope} scope The scope that it stands in.
   * @param {Scope} inner The scope of its children.
   */
  #declaration(node, scope, inner) {
    switch (node.kind) {
      case Kind.BindingElement:
        if (node.parent.kind === Kind.ObjectBindingPattern && !node.dotDotDotToken) this.destructured.push(node);
        return this.#declare(node, scopeOfVariable(node, scope));
      case Kind.VariableDeclaration:
        return this.#declare(node, scopeOfVariable(node, scope));
      case Kind.FunctionExpression:
      case Kind.ClassExpression:
        return this.#declare(node, inner);
      case Kind.FunctionDeclaration:
      case Kind.ClassDeclaration:
        if (!node.name && node.modifierFlags & ModifierFlags.Default) this.declarations.push(node);
        return this.#declare(node, scope);
      case Kind.TypeParameter:
        return this.#declare(node, node.parent.kind === Kind.InferType ? scopeOfInfer(scope) : scope);
      case Kind.Parameter:
      case Kind.InterfaceDeclaration:
      case Kind.TypeAliasDeclaration:
      case Kind.JSTypeAliasDeclaration:
      case Kind.EnumDeclaration:
      case Kind.ModuleDeclaration:
        return this.#declare(node, scope);
      case Kind.ImportClause:
      case Kind.ImportSpecifier:
      case Kind.NamespaceImport:
      case Kind.ImportEqualsDeclaration:
        if (node.name) addToScope(scope, node.name.getText(), node);
        return;
      case Kind.PropertyAssignment:
      case Kind.JsxAttribute:
        return void this.keys.push(node);
      case Kind.ShorthandPropertyAssignment:
        this.values.push({ node: /** @type {Node} */ (node.name), scope });
        return void this.keys.push(node);
      case Kind.MethodDeclaration:
      case Kind.GetAccessor:
      case Kind.SetAccessor:
        return void (node.parent.kind === Kind.ObjectLiteralExpression ? this.keys : this.declarations).push(node);
      case Kind.PropertyDeclaration:
      case Kind.PropertySignature:
      case Kind.MethodSignature:
      case Kind.EnumMember:
      case Kind.Constructor:
        return void this.declarations.push(node);
      case Kind.ExportAssignment:
        // With a mere name it is an alias, and its importers refer to what that names. The compiler does
        // not always follow `export =` that far.
        if (node.isExportEquals || !isEntityName(node.expression)) this.declarations.push(node);
    }
  }

  /**
   * @param {Node} node
   * @param {Scope} scope
   */
  #declare(node, scope) {
    const { name } = node;
    if (!name || isPattern(name) || name.pos === name.end) return;
    this.declarations.push(node);
    addToScope(scope, name.getText(), node);
  }

  /**
   * @param {Node} node
   * @param {Scope} scope
   */
  #identifier(node, scope) {
    const { parent } = node;
    switch (parent.kind) {
      case Kind.PropertyAccessExpression:
        if (parent.expression !== node) return void this.others.push(node);
        return void (isInHeritage(parent) ? this.others.push(node) : this.values.push({ node, scope }));
      case Kind.ExpressionWithTypeArguments:
        return void (isInHeritage(node) ? this.others.push(node) : this.values.push({ node, scope }));
      case Kind.TypeReference:
        return void (node.getText() !== "const" && this.types.push({ node, scope }));
      case Kind.JsxOpeningElement:
      case Kind.JsxClosingElement:
      case Kind.JsxSelfClosingElement:
        return void (/^[a-z]|-/.test(node.getText()) ? this.tags.push(node) : this.values.push({ node, scope }));
      case Kind.ImportClause:
      case Kind.NamespaceImport:
      case Kind.ImportSpecifier:
      case Kind.ImportEqualsDeclaration:
      case Kind.ExportSpecifier:
      case Kind.NamespaceExport:
      case Kind.ExportAssignment:
      case Kind.QualifiedName:
      case Kind.ImportType:
      case Kind.TypePredicate:
        return void this.others.push(node);
      case Kind.BindingElement:
        if (parent.propertyName === node) return void this.others.push(node);
        break;
      case Kind.LabeledStatement:
      case Kind.BreakStatement:
      case Kind.ContinueStatement:
      case Kind.MetaProperty:
      case Kind.JsxNamespacedName:
        return;
    }
    if (parent.name === node) return;
    if (node.kind === Kind.PrivateIdentifier) this.others.push(node);
    else this.values.push({ node, scope });
  }

  /**
   * Adds the names in `{@link ...}` and `@see`. The types in a JavaScript file's comments are also in its tree.
   * @param {Node} host
   */
  #links(host) {
    for (const comment of host.jsDoc ?? []) {
      walk(comment, false, (node, isInLink) => {
        if (isInLink && node.kind === Kind.Identifier && node.pos < node.end) this.others.push(node);
        return isInLink || LINKS.has(node.kind);
      });
    }
  }
}

const LINKS = new Set([Kind.JSDocLink, Kind.JSDocLinkCode, Kind.JSDocLinkPlain, Kind.JSDocNameReference]);

/** The scopes that a `var` belongs to, beside the body of a function. */
const VARIABLE_SCOPES = new Set([Kind.SourceFile, Kind.ModuleBlock, Kind.ClassStaticBlockDeclaration]);

const SCOPES = new Set([
  ...FUNCTIONS,
  Kind.ModuleBlock,
  Kind.ClassStaticBlockDeclaration,
  Kind.MethodSignature,
  Kind.CallSignature,
  Kind.ConstructSignature,
  Kind.IndexSignature,
  Kind.FunctionType,
  Kind.ConstructorType,
  Kind.ClassDeclaration,
  Kind.ClassExpression,
  Kind.InterfaceDeclaration,
  Kind.TypeAliasDeclaration,
  Kind.JSTypeAliasDeclaration,
  Kind.EnumDeclaration,
  Kind.MappedType,
  Kind.ConditionalType,
  Kind.Block,
  Kind.CaseBlock,
  Kind.CatchClause,
  Kind.ForStatement,
  Kind.ForInStatement,
  Kind.ForOfStatement,
]);

/** @param {number} kind */
function opensScope(kind) {
  return SCOPES.has(kind);
}

/**
 * @param {Scope} scope
 * @param {string} name
 * @param {Node} declaration
 */
function addToScope(scope, name, declaration) {
  scope.declarations ??= new Map();
  const known = scope.declarations.get(name);
  if (known) known.push(declaration);
  else scope.declarations.set(name, [declaration]);
}

/**
 * @param {Node} declaration
 * @param {Scope} scope
 */
function scopeOfVariable(declaration, scope) {
  const list = rootOfBinding(declaration).parent;
  if (list.kind !== Kind.VariableDeclarationList || list.flags & NodeFlags.BlockScoped) return scope;
  while (scope.outer && !VARIABLE_SCOPES.has(scope.node.kind) && !FUNCTIONS.has(scope.outer.node.kind)) {
    scope = scope.outer;
  }
  return scope;
}

/** @param {Scope} scope */
function scopeOfInfer(scope) {
  while (scope.outer && scope.node.kind !== Kind.ConditionalType) scope = scope.outer;
  return scope;
}

/**
 * Whether a literal stands where it can name a module or a member.
 * @param {Node} literal
 */
function canNameSymbol(literal) {
  const { parent } = literal;
  switch (parent.kind) {
    case Kind.ImportDeclaration:
    case Kind.JSImportDeclaration:
    case Kind.ExportDeclaration:
    case Kind.ExternalModuleReference:
    case Kind.ImportSpecifier:
    case Kind.ExportSpecifier:
      return true;
    case Kind.ElementAccessExpression:
      return parent.argumentExpression === literal;
    case Kind.BindingElement:
      return parent.propertyName === literal;
    case Kind.LiteralType:
      return parent.parent.kind === Kind.IndexedAccessType || parent.parent.kind === Kind.ImportType;
    case Kind.CallExpression:
      return parent.expression?.kind === Kind.ImportKeyword || isRequire(parent);
    default:
      return false;
  }
}

/** @param {Node | undefined} node */
function isRequire(node) {
  const callee = node?.kind === Kind.CallExpression ? node.expression : undefined;
  return callee?.kind === Kind.Identifier && callee.getText() === "require";
}

/**
 * Whether a variable is a JavaScript file's import: `const { a } = require("b").c`.
 * @param {Node} declaration
 */
export function isRequired(declaration) {
  if (!isInJavaScript(declaration)) return false;
  let value = rootOfBinding(declaration).initializer;
  while (value?.kind === Kind.PropertyAccessExpression) value = value.expression;
  return isRequire(value);
}

/** @param {Node | undefined} node */
function isEntityName(node) {
  while (node?.kind === Kind.PropertyAccessExpression) node = node.expression;
  return node?.kind === Kind.Identifier;
}

/**
 * Whether a name, or a chain of names, stands after `extends` or `implements`. It can be a type there.
 * @param {Node} node
 */
function isInHeritage(node) {
  while (node.parent.kind === Kind.PropertyAccessExpression) node = node.parent;
  return node.parent.kind === Kind.ExpressionWithTypeArguments && node.parent.parent.kind === Kind.HeritageClause;
}

/**
 * What the scopes say about a name: its declaration, or else the scope from which the compiler must look
 * for it. With neither, the answer depends on the very place of the name.
 * @param {Use} use
 * @param {string} name
 * @param {boolean} isType
 * @returns {{ declaration?: Node, from?: Scope }}
 */
export function lookUp(use, name, isType) {
  let { scope } = use;
  // Other declarations, in this file or another, can add names to a namespace or an enum.
  const isOpen = () => scope.node.kind === Kind.ModuleBlock || scope.node.kind === Kind.EnumDeclaration;
  while (scope.outer && !scope.declarations?.has(name) && !isOpen()) scope = scope.outer;

  // A type that `infer` declares is seen in only a part of its conditional type.
  if (scope.node.kind === Kind.ConditionalType) return {};
  const declarations = scope.declarations?.get(name);
  if (!scope.outer || isOpen() || declarations?.length !== 1) return { from: scope };
  const [declaration] = declarations;
  const root = rootOfBinding(declaration).kind;
  const isVariable = root === Kind.Parameter || (root === Kind.VariableDeclaration && !isRequired(declaration));
  // The type parameters of merged interfaces are merged too.
  const isTypeParameter = root === Kind.TypeParameter && declaration.parent.kind !== Kind.InterfaceDeclaration;
  return (isType ? isTypeParameter : isVariable) ? { declaration } : { from: scope };
}
