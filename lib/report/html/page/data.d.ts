// The data that data.c puts into the page. Times are in nanoseconds, and a count of -1 is unknown.

/** Numbers, each less the one before it. */
type Steps = number[];

type Sources = [file: string, lines: [number: number, text: string][]][];

interface Data {
  head: Head;
  /** Only a page of differences has these. */
  headBefore?: Head;
  sourcesBefore?: Sources;
  sourcesAfter?: Sources;
  where: [key: string, sign: string, value: string | null][];
  /** There are so many threads that the thread of a cell says nothing of its instructions. */
  foldsThreads: boolean;
  /** A tag's counts include its callees'. */
  followsTags: boolean;
  isInstrumented: boolean;
  /** The CPU times in the head are known. */
  hasTimes: boolean;
  start: number;
  length: number;
  /** The number of equal parts that the time is cut into. */
  slices: number;
  phaseEnds: { time: number; name: string | null }[];
  /** The levels; function, line, block, thread, rank and phase; and then any others. */
  dimensions: Dimension[];
  /** A column for each dimension, and then those of listings, stacks and addresses. */
  cells: Steps[];
  /** Of each stack from number 1 on: the stack without its innermost function, and that function. */
  callers: Steps;
  functions: Steps;
  /** The main one is first. */
  metrics: { about: About; after: Amounts; before: Amounts; times: TimedAmounts }[];
  /** Bytes that were allocated, or freed if below zero. */
  liveBytes: TimedAmounts;
  /** For one sample in every accessInterval: its cell, slice, access_kind and address. */
  accesses: number[];
  accessInterval: number;
  /** The first stands for code without a symbol. */
  listings: (Listing | null)[];
  sources: Sources;
  calls?: Call[];
  callsByTags?: Call[];
  timings?: Timing[];
  /** Absent for a profile without time or code. */
  explanation?: Explanation | null;
  values?: ValueSite[];
}

interface About {
  name: string;
  kind: "measure" | "samples" | "instructions" | "timed";
  unit: string | null;
  /** What a sample stands for; 0 if its event is not time. */
  sampleTime: number;
  /** By --metric. */
  isChosen: boolean;
  hasStacks: boolean;
  /** Some amounts are with callees, for want of others, so they do not add up. */
  hasOverlaps: boolean;
  isEstimate: boolean;
  /** Its amounts are exact for tags, and estimates for code. */
  hasSampledPaths: boolean;
  /** For an event's samples, what lib/profile/ratios.h divides them by. `lost` is for each that was kept. */
  ratio: {
    kind: "per_instruction" | "per_count";
    event: string;
    period: number;
    lost: number;
  } | null;
  /** With thousands of tags, instructions are two metrics, and neither has tags and code at once. */
  knowsOnly: "tags" | "code" | null;
}

interface Amounts {
  cells: Steps;
  amounts: number[];
}

/** Each amount arose over some slices of time. */
interface TimedAmounts extends Amounts {
  firsts: Steps;
  lengths: Steps;
}

/** Amounts with callees, by the number of their metric, where there are no stacks to give them. */
type Totals = Record<number, number | undefined> & { isEstimate?: boolean };

type Call = [caller: number, callee: number, calls: number, totals: Totals, ...tags: number[]];

interface Timing {
  dimension: number;
  value: number;
  entries: number;
  wall: number | null;
  cpu: number | null;
  p50: number | null;
  p99: number | null;
  max: number | null;
  durations: [halfOctave: number, entries: number][];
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
  waiting?: {
    level: string;
    name: string;
    wall_ns: number;
    blocked_ns: number;
    places: { blocked_ns: number; text: string }[];
    advice: string;
  }[];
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
  totals: { samples?: number };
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
  kind:
    | "level"
    | "function"
    | "line"
    | "block"
    | "thread"
    | "rank"
    | "phase"
    | "user-line"
    | "wait"
    | "plan";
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
  /** A long name as people write it. */
  short?: string;
  note?: string;
  parameters?: Record<string, string>;
  process?: number;
  /** The rest is of the whole recording. */
  count?: number;
  /** Some of its code ran uncounted. */
  lacksCounts?: boolean;
  totals?: Totals;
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
