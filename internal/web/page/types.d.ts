// What /api/ gives. Times in numbers are Unix milliseconds, or far out of range for "never" and "forever".

interface Job { application: string; nodes: JobNode[]; queries: JobQuery[] }
interface JobNode { id: string; kind: "source" | "stage" | "sink"; name: string; detail: string; inputs: string[]; tables: string[] }
interface JobQuery { name: string; topic: string; updating: boolean; columns: JobColumn[] }
interface JobColumn { name: string; key: boolean; numeric: boolean; time: boolean }

interface Counts {
  used: number; filtered: number; late: number; dead: number; tombstones: number;
  partials: number; frame_bytes: number; results: number;
}
interface Task {
  kind: string; name: string; partition: number; lag: number; watermark: number;
  progress?: { counts: Counts; idle: boolean; state_bytes: number };
  owner?: string; phase?: string; blocked?: string; back_pressure?: number;
  restore?: { from: number; at: number; to: number };
}
interface Member { instance: string; host: string; address?: string; mode: string; tasks: string[] | null; superseded?: boolean }
interface Application {
  at: string; members: Member[] | null; tasks: Task[] | null;
  queries: { name: string; waits: string; stalled: boolean }[];
}
interface Instance { instance: string; state: string; ready: boolean; tasks: Task[] | null; commit_time: { last: number } }
interface Status { application: Application | null; error?: string; instance: Instance }

interface Shown {
  sequence: number; at: string; key: string; value?: string; cells?: (string | null)[]; truncated?: boolean;
  headers: Record<string, string> | null;
}
interface Recent { run: string; results: Record<string, Shown[]>; late: Shown[]; dead: Shown[] }
