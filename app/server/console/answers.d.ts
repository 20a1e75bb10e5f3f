// The API's answers, as far as the console reads them. /api/v1/openapi.json describes all of them.

type Child = Node | string | number | false | null | undefined | Child[];
type Tone = "good" | "warn" | "bad" | "info" | "plain";
type RunState = "running" | "paused" | "draining" | "stopped";

/** What every screen gets. */
interface App {
  graph: Graph;
  status: Overview;
  /** The statuses of the last minutes, the oldest first. */
  trail: Sample[];
  /** Draws the page again. */
  redraw(): void;
  /** Asks for the status now. */
  refresh(): void;
}

/** A screen is called when it is opened. It returns what draws it, which is called for every new status. */
type ConsoleScreen = (app: App, query: URLSearchParams) => () => Child;

type Sample = Pick<Overview, "at" | "lag"> & Pick<Rates, "read" | "written" | "commit_seconds">;

interface Graph {
  pipeline: string;
  exactly_once: boolean;
  dead_letters: boolean;
  topics: GraphTopic[];
  nodes: GraphNode[];
  links: GraphLink[];
  targets: { name: string; spec: Record<string, unknown> }[];
}

interface GraphTopic {
  id: string;
  name: string;
  stream: string | null;
  role: "input" | "output" | "between" | "repartition" | "lookup" | "state" | "ticks";
}

interface GraphNode {
  id: string;
  name: string;
  computation: string;
  function: string;
  states: string[];
}

interface GraphLink {
  from: string;
  to: string;
  kind: "stream" | "lookup" | "state";
  name: string;
  input: string | null;
}

interface Overview {
  at: number;
  health: "healthy" | "degraded" | "stuck" | "down" | "unknown";
  problems: Trouble[];
  state: RunState;
  version: number;
  drained: boolean | null;
  tasks: number;
  lag: number;
  rates: Rates;
  partitions: Partition[];
  copies: Peer[];
}

interface Trouble {
  severity: "stuck" | "degraded" | "notice";
  kind: string;
  summary: string;
  detail: string | null;
  instance: string | null;
  task: number | null;
  since: number | null;
  set_aside: string | null;
}

interface Rates {
  read: number;
  written: number;
  late: number;
  dead_letters: number;
  commits: number;
  commit_seconds: number | null;
  inputs: Record<string, number>;
  streams: Record<string, number>;
  sent: Record<string, number>;
  nodes: Record<string, { inputs: number; outputs: number; timers: number; busy: number }>;
}

interface Partition {
  computation: string;
  stream: string;
  topic: string;
  repartition: boolean;
  partition: number;
  position: number;
  end: number;
  lag: number;
  timed: boolean;
  watermark: number | null;
  idle: boolean;
  holds_time_back: boolean;
}

interface Peer {
  instance: string;
  address: string;
  status: CopyStatus | null;
  error: string | null;
}

interface CopyStatus {
  version: string;
  started_at: number;
  at: number;
  phase: string;
  kafka_up: boolean;
  tasks: Task[];
  commits: { count: number; last_at: number | null };
  dead_letters: Record<string, number>;
  aborts: Record<string, number>;
  last_rebalance: { at: number; cause: string } | null;
  memory: { budget: number; resident: number | null };
}

interface Task {
  task: number;
  phase: string;
  since: number;
  problem: { message: string } | null;
  restore: { topic: string; total: number; remaining: number } | null;
  entries: Record<string, number>;
  timers: Record<string, number>;
  store_bytes: number | null;
  cached_bytes: number;
}

interface ControlVersion {
  version: number;
  at: number;
  reason: string;
  state: RunState;
  values: Record<string, Record<string, unknown>>;
}

interface VersionPage {
  versions: ControlVersion[];
  next: number | null;
}

interface KeyState {
  states: { state: string; kind: string; partition: number; entries: StateEntry[]; cut: boolean }[];
  partitions: number[];
}

interface StateEntry {
  entry?: unknown;
  entry_hex?: string;
  index?: number;
  due?: number;
  expires?: number;
  value?: unknown;
  value_hex?: string;
}

interface Letter {
  id: string;
  at: number;
  replayed: boolean;
  origin: string;
  node: string;
  key: unknown;
  cause: string;
  cut_from?: number;
  value?: unknown;
  headers?: [unknown, unknown][];
  shortened?: boolean;
}

interface LetterPage {
  letters: Letter[];
  next: string | null;
}

interface Ordered {
  ordered: number;
  left_out: Record<string, number>;
}

interface JSON {
  /** Not in every browser yet. */
  rawJSON?(text: string): unknown;
}
