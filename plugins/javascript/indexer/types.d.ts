import type { SyntaxKind } from "typescript/ast";

/** A node of the compiler's syntax tree. A child that its kind cannot have reads as `undefined`. */
export interface Node {
  readonly kind: SyntaxKind;
  /** Its number in its file, which identifies it to the compiler. */
  readonly index: number;
  readonly flags: number;
  readonly modifierFlags: number;
  /** Where it starts, with the space and comments before it. Offsets count UTF-16 code units. */
  readonly pos: number;
  readonly end: number;
  readonly parent: Node;
  readonly text: string;
  readonly isExportEquals?: boolean;
  readonly jsDoc?: readonly Node[];
  readonly argumentExpression?: Node;
  readonly body?: Node;
  readonly declarationList?: Node;
  readonly dotDotDotToken?: Node;
  readonly expression?: Node;
  readonly initializer?: Node;
  readonly left?: Node;
  readonly name?: Node;
  readonly operatorToken?: Node;
  readonly propertyName?: Node;
  readonly right?: Node;
  readonly tagName?: Node;
  readonly type?: Node;
  readonly typeName?: Node;
  readonly comment?: Iterable<Node>;
  readonly declarations?: readonly Node[];
  readonly elements?: Iterable<Node>;
  readonly heritageClauses?: Iterable<Node>;
  readonly members?: Iterable<Node>;
  readonly modifiers?: Iterable<Node>;
  readonly statements?: readonly Node[];
  readonly tags?: Iterable<Node>;
  readonly types?: Iterable<Node>;
  forEachChild(visit: (child: Node) => void): void;
  getStart(): number;
  getText(): string;
}

export interface SourceFile extends Node {
  readonly fileName: string;
  /** The part of a node's handle that identifies the file. */
  readonly handleFileKey: string;
  readonly externalModuleIndicator?: Node | true;
  getOrCreateNodeAtIndex(index: number): Node;
  getLineAndCharacterOfPosition(position: number): { line: number; character: number };
}

/** What src/native/plan.rs asks for. Its paths are relative to `root`, the copy of the repository. */
export interface Plan {
  root: string;
  /** The node_modules folders that are linked into it. */
  mounts: string[];
  files: Record<string, PlannedFile>;
  projects: Record<number, PlannedProject>;
}

export interface PlannedFile {
  /** Its path in the repository, which for a component is not that of its copy. */
  path: string;
  /** Whether it may get a document. If not, its symbols are external. */
  isListed: boolean;
  /** The starts and ends of the code that cannot affect other files, sorted. */
  hidden: number[];
  /** Where the file's own text ends, if the copy has more. */
  end: number | null;
}

export interface PlannedProject {
  folder: string;
  options: Record<string, unknown>;
  /** The repository's files in the program. */
  files: string[];
  /** A folder (null for any), a specifier, and the file that it leads to (null for none). */
  resolutions: [string | null, string, string | null][];
  /** Generated files that import every installed package in use; null if nothing is installed. */
  importers: string[] | null;
  /** If not, it may load files from outside the repository. */
  isCached: boolean;
  /** Each comes after those that it uses. */
  loops: Loop[];
}

/** Code whose inferred types may depend on themselves: files, each with the place of a statement (null for all). */
export type Loop = [string, number | null][];

/** The files that one process tries to claim, in order: each has a number, a project's number and a path. */
export type Queue = [number, number, string][];

/** A symbol, as a document stores it. */
export interface Target {
  /** The repository's file that declares it. probe puts that file's symbol before `name`. */
  readonly file?: string;
  /** The descriptors below `file`, or else the whole symbol. */
  readonly name: string;
  /** The text of its `@deprecated` tag. */
  readonly deprecated?: string;
  /** What to say about it, if no document will. */
  readonly external?: Description;
}

export interface Description {
  /** A value of SCIP's `SymbolInformation.Kind`, by name. */
  kind: string;
  displayName: string;
  signature: string;
  comment: string;
}

/** What src/native/document.rs reads. A symbol is given by its place in `symbols`. */
export interface Document {
  symbols: Target[];
  /** Five numbers for each: the symbol, and the first and last line and column. */
  references: number[];
  definitions: Definition[];
  /** The file and name of each member that it uses, but that has no name outside that file. */
  unnamed: [string, string][];
  /** The compiler's errors that cost it occurrences. */
  faults: string[];
}

export interface Definition {
  symbol: number;
  range: number[];
  enclosingRange: number[];
  description: Description;
  /** The symbols that it implements, and whether their references are also its own. */
  implements: [number, boolean][];
}

/** A name in the file being indexed, with the scope that it stands in. */
export interface Use {
  readonly node: Node;
  readonly scope: Scope;
}

export interface Scope {
  readonly node: Node;
  readonly outer?: Scope;
  declarations?: Map<string, Node[]>;
}
