// The JSON that the page embeds, which is probe-answers' `Overview`, and the types that the scripts share.
/// <reference lib="dom.iterable" />

type Purpose = "shipped" | "test" | "config" | "example";
type UsedBy = "nothing" | "own_file" | "tests";
type Confidence = "high" | "medium" | "low";

interface Diagnostic { message: string; path?: string; line?: number }
interface Finding extends Diagnostic { path: string; rule: string; severity: string }
interface Failure { probe: string; message: string }
interface CycleEdge { from: string; to: string; line: number }
interface Cycle { files: string[]; shortest_loop: CycleEdge[]; cut: CycleEdge[] }
interface Revision { id: string; subject: string; date: string; changed_files: number | null }
interface IndexHealth { probe: string; reason?: { kind: string; message: string } }
interface UnusedFile { path: string; used_by: UsedBy }
interface UnusedExport extends UnusedFile { name: string; line: number }
interface Answer { confidence: Confidence; unseen: Diagnostic[]; unseen_total: number }

/** An import. Its target is a file's number, or the specifier of what is not a file here. */
type Edge = [line: number, target: number | string, remark: string];

interface Overview {
  name: string;
  written: number;
  commit: Revision | null;
  health: IndexHealth[];
  paths: string[];
  imports: Edge[][];
  purposes: Purpose[];
  groups: { id: string; label: string; kind: "package" | "folder" }[];
  group_of: number[];
  owner_lists: string[][];
  owners_of: number[];
  owner_notes: Diagnostic[];
  cycles: { cycles: Cycle[] } | null;
  unused: (Answer & { files: UnusedFile[]; exports: UnusedExport[] }) | null;
  check: Answer & {
    findings: Finding[];
    errors: number;
    warnings: number;
    accepted: number;
    silenced: number;
    failures: Failure[];
  };
}

/** The imports from one group into another. `weight` is how many there are. */
interface Link { from: number; to: number; weight: number; isOfTypes: boolean }

/** The groups and links of the code that is switched on. Links come heaviest first. */
interface Graph {
  groups: number[];
  links: Link[];
  /** For each group, the links that start at it. */
  outgoing: Link[][];
  /** For each group, the links that end at it. */
  incoming: Link[][];
}

interface Point { x: number; y: number }
/** `x` and `y` are its centre. */
interface Box extends Point { width: number; height: number }
type Curve = [start: Point, firstControl: Point, secondControl: Point, end: Point];

/** What the address holds. docs/report.md describes each key. */
type Key =
  | "at" | "with" | "find" | "package"
  | "search" | "in" | "owner" | "file"
  | "rule" | "findings" | "used_by" | "unused";
/** An empty value removes its key. */
type Changes = Partial<Record<Key, string>>;

type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number>;
type Choice = [value: string, label: string];
