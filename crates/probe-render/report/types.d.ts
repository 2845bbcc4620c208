// The JSON that the page embeds: probe-answers' `Overview`. The scripts are joined into one.

interface Place { path?: string; line?: number }
interface Finding extends Place { path: string; rule: string; severity: string; message: string }
interface CycleEdge { from: string; to: string; line: number }
interface PictureNode { id: string; label: string; kind: string; files: number }
interface PictureLink { from: string; to: string; imports: number; type_only: boolean; on_loop: boolean }

interface Overview {
  name: string;
  health: { probe: string; reason?: { kind: string; message: string } }[];
  picture: { nodes: PictureNode[]; edges: PictureLink[] };
  levels: number[];
  paths: string[];
  imports: [line: number, target: number | string, remark: string][][];
  cycles: { cycles: { files: string[]; shortest_loop: CycleEdge[]; cut: CycleEdge[] }[] };
  check: {
    findings: Finding[];
    errors: number;
    warnings: number;
    accepted: number;
    silenced: number;
    failures: { probe: string; message: string }[];
    confidence: string;
    unseen: (Place & { message: string })[];
    unseen_total: number;
  };
}

type Child = Node | string | false | undefined;
