// The answers under /api/v1/execution.

type SegmentKind = "start" | "point" | "connector" | "finish";
type Access = "read" | "change";

interface Catalog {
  types: OfferedType[];
  segments: OfferedSegment[];
}

interface OfferedType {
  name: string;
  about: string;
  access: Access;
  input: string;
  result: string | null;
  subjects: boolean;
}

interface OfferedSegment {
  name: string;
  about: string;
  kind: SegmentKind;
  access: Access;
  /** With none, it supports all. */
  types: string[];
  connects: string | null;
  collection: boolean;
  params: string[];
}

interface Instance {
  name: string;
  type: string;
  subject?: string;
  segments: Segment[];
}

interface Segment {
  name: string;
  type: string;
  kind: SegmentKind;
  connectedPipeline?: string;
  collection?: true;
  optional?: true;
  params?: Record<string, unknown>;
}

interface InstanceProblem {
  instance: string | null;
  segment: string | null;
  message: string;
  mend: string;
  skipped: boolean;
}

interface InstanceList {
  version: number;
  instances: { name: string; default: boolean; problems: InstanceProblem[]; instance: Instance }[];
  problems: InstanceProblem[];
}

interface InstanceVersion {
  version: number;
  at: number;
  reason: string;
  stored: string[];
  removed: string[];
}
