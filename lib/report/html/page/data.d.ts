// The data that html.c puts into the page. Times are in nanoseconds, and a count of -1 is unknown.

interface Data {
  head: Head;
  where: [key: string, sign: string, value: string | null][];
  hasInstructions: boolean;
  startsWithInstructions: boolean;
  /** There are so many threads that the thread of a cell says nothing of its instructions. */
  foldsThreads: boolean;
  isInstrumented: boolean;
  /** The CPU times in the head are known. */
  hasTimes: boolean;
  /** The metric that stands in for samples. */
  measure: string | null;
  /** What a sample stands for; 0 if its event is not time. */
  sampleTime: number;
  start: number;
  length: number;
  phaseEnds: { time: number; name: string | null }[];
  /** The levels, then function, line, block, thread, rank and phase, and then the plans. */
  dimensions: Dimension[];
  /** For each: a value of each dimension, a listing, an address, samples and instructions. */
  cells: number[];
  /** For each equal part of the time, pairs of a cell and its samples. */
  slices: number[][];
  /** For one sample in every accessInterval: its cell, slice, access_kind and address. */
  accesses: number[];
  accessInterval: number;
  /** The first stands for code without a symbol. */
  listings: (Listing | null)[];
  sources: [file: string, lines: [number: number, text: string][]][];
  /** Absent for a profile without time or code. */
  explanation?: Explanation | null;
  values?: ValueSite[];
}

/** As `tagprof explain --format json` has it. */
interface Explanation {
  total: Breakdown;
  tags: (Breakdown & { level: string; name: string; advice: string })[];
  loops: (Breakdown & {
    title: string;
    function: string;
    stated_pattern: string | null;
    accesses: { text: string }[];
    branches: { text: string }[];
    advice: string;
  })[];
  chains: { calls: string[]; measured_ns: number; advice: string }[];
  hints: string[];
}

interface Breakdown {
  measured_ns: number;
  bottleneck: string;
  estimated_ns: Record<string, number>;
  estimated_misses: Record<string, number> | null;
  estimated_mispredictions: number;
  measured_events: { name: string; count: number }[];
}

/** Part of the JSON report. */
interface Head {
  counts: "exact" | "approximate" | "none";
  events: { name: string }[];
  metadata: Record<string, string | undefined>;
  time: { wall_ns: number; user_ns: number; system_ns: number };
  lost_samples: number;
  cut_stacks?: number;
  /** Only if there are several. */
  rank_count?: number;
  thread_count?: number;
  notices: string[];
  advice: string[];
}

interface Dimension {
  name: string;
  kind: "level" | "function" | "line" | "block" | "thread" | "rank" | "phase" | "plan";
  /** The first stands for none. */
  values: Value[];
  edges: [from: number, to: number][];
  /** The runs of listings are kept apart by its values. */
  hasOwnCounts: boolean;
  /** The calls or entries of its values under a tag of each level. */
  countsByTags?: [value: number, count: number, ...tags: number[]][];
}

interface Value {
  name: string | null;
  note?: string;
  parameters?: Record<string, string>;
  process?: number;
  /** These two are of the whole recording. */
  count?: number;
  wall?: number;
}

interface Listing {
  symbol: string;
  module: string | null;
  absence: string | null;
  instructions: Instruction[];
  blocks: [count: number, counter: number, trips: number][];
  edges: Edge[];
  /** For what some choices select, pairs of a block or an edge's number and its count. */
  runs?: [choices: Choice[], counts: number[]][];
  /** Those that are written in it. */
  ownTags?: Choice[];
}

type Choice = [dimension: number, value: number];

type Edge = [
  from: number,
  to: number,
  count: number,
  counter: number,
  leadsBack: boolean,
  number: number,
  isBranch: boolean,
];

type Instruction = [
  address: number,
  text: string,
  block: number,
  inlinedCopy: number,
  count: number,
  taken: number,
  isAdded: boolean,
  /** Of the dimensions up to the block. */
  values: number[],
  /** The block or the edge that has its count. */
  edge: number,
];

/** As `tagprof report --format json` has it. */
interface ValueSite {
  kind: string;
  line: string | null;
  function: string;
  count: number;
  error: number;
  values: { value: string; count: number }[];
}
