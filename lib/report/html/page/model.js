// The profile, what is selected in it, and sums over that.

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const { dimensions } = data;

/** @param {Dimension["kind"]} kind */
const dimensionOf = (kind) => dimensions.findIndex((dimension) => dimension.kind === kind);

// The columns of a cell. The levels are those before FUNCTION.
export const FUNCTION = dimensionOf("function");
export const LINE = dimensionOf("line");
export const BLOCK = dimensionOf("block");
export const THREAD = dimensionOf("thread");
export const RANK = dimensionOf("rank");
export const PHASE = dimensionOf("phase");
export const LISTING = dimensions.length;
export const ADDRESS = LISTING + 1;
const SAMPLES = LISTING + 2;
const INSTRUCTIONS = LISTING + 3;
const COLUMNS = LISTING + 4;

export const allCells = Array.from({ length: data.cells.length / COLUMNS }, (_, cell) => cell);

/** @type {(cell: number, column: number) => number} */
export const valueIn = (cell, column) => data.cells[cell * COLUMNS + column];

const allSamples = allCells.map((cell) => valueIn(cell, SAMPLES));
export const hasSamples = allSamples.some((samples) => samples > 0);

export const state = {
  /** @type {Map<number, number>} The value that is selected in some dimensions. */
  selected: new Map(),
  /** @type {[from: number, until: number] | null} In slices. */
  range: null,
  /** The dimension that the table, the timeline's colours and the memory plots go by. */
  grouping: 0,
  /** @type {"samples" | "instructions"} */
  metric: hasSamples && !data.startsWithInstructions ? "samples" : "instructions",
};

export const asksForFoldedThreads = () =>
  data.foldsThreads && (state.grouping === THREAD || state.selected.has(THREAD));

/** Counters have no times, so a range of time leaves them out. */
export const hasInstructions = () =>
  data.hasInstructions && !state.range && !asksForFoldedThreads();

let samplesInRange = allSamples;

/** @param {Partial<typeof state>} changes */
export function change(changes) {
  Object.assign(state, changes);
  if (state.range || asksForFoldedThreads()) state.metric = "samples";
  if ("range" in changes)
    samplesInRange = state.range ? samplesBetween(...state.range) : allSamples;
  document.dispatchEvent(new Event("view"));
}

/** @type {(from: number, until: number) => number[]} */
function samplesBetween(from, until) {
  const samples = allCells.map(() => 0);
  for (const slice of data.slices.slice(from, until))
    for (let i = 0; i < slice.length; i += 2) samples[slice[i]] += slice[i + 1];
  return samples;
}

/**
 * Selects a value, or lets go of it if it is selected.
 * @type {(dimension: number, value: number, changes?: Partial<typeof state>) => void}
 */
export function toggle(dimension, value, changes = {}) {
  const selected = new Map(state.selected);
  if (selected.get(dimension) === value) selected.delete(dimension);
  else selected.set(dimension, value);
  change({ selected, ...changes });
}

/**
 * The cells that are selected, whatever their time. A view leaves out the dimensions that it
 * offers a choice of.
 * @param {number[]} leftOut
 */
export function selectedCells(...leftOut) {
  const wanted = [...state.selected].filter(([dimension]) => !leftOut.includes(dimension));
  return allCells.filter((cell) => wanted.every(([at, value]) => valueIn(cell, at) === value));
}

/** @typedef {{cells: number[], samples: number, instructions: number, cost: number}} Sum */

/** @type {(cells: number[], samplesOf?: number[]) => Sum} */
export function sum(cells, samplesOf = samplesInRange) {
  let samples = 0;
  let instructions = 0;
  for (const cell of cells) {
    samples += samplesOf[cell];
    instructions += valueIn(cell, INSTRUCTIONS);
  }
  if (!hasInstructions()) instructions = 0;
  return {
    cells,
    samples,
    instructions,
    cost: state.metric === "samples" ? samples : instructions,
  };
}

/** @param {number[]} cells */
export const sumAllTime = (cells) => sum(cells, allSamples);

/**
 * For views that go by samples, whatever the metric.
 * @param {Sum} total
 */
export const inSamples = (total) => ({ ...total, cost: total.samples });

/**
 * The sums for a column's values, the costliest first.
 * @type {(cells: number[], column: number, add?: (cells: number[]) => Sum) => Map<number, Sum>}
 */
export function sumBy(cells, column, add = sum) {
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const cell of cells) {
    const group = groups.get(valueIn(cell, column));
    if (group) group.push(cell);
    else groups.set(valueIn(cell, column), [cell]);
  }
  return new Map(
    [...groups]
      .map(([value, group]) => /** @type {[number, Sum]} */ ([value, add(group)]))
      .filter(([, total]) => total.samples || total.instructions)
      .sort(([, a], [, b]) => b.cost - a.cost || b.instructions - a.instructions),
  );
}

/**
 * How far the busiest rank or thread is above the mean, as a part of it. Undefined unless several
 * are summed.
 * @param {Sum} total
 */
export function imbalanceOf({ cells, cost }) {
  const { rank_count: ranks, thread_count: threads } = data.head;
  const workers = ranks ?? threads;
  if (!workers || !cost || state.selected.has(RANK) || state.selected.has(THREAD)) return undefined;
  if (!ranks && data.foldsThreads && state.metric === "instructions") return undefined;

  const [busiest] = sumBy(cells, ranks ? RANK : THREAD).values();
  return (busiest.cost * workers) / cost - 1;
}

/** @param {number} slice */
export const timeOf = (slice) => data.start + (slice / data.slices.length) * data.length;

/** @type {(dimension: number, value: number) => string} */
export function nameOf(dimension, value) {
  return dimensions[dimension].values[value].name ?? `(no ${dimensions[dimension].name})`;
}

/**
 * The same, without a file's folder.
 * @type {(dimension: number, value: number) => string}
 */
export function shortNameOf(dimension, value) {
  const name = nameOf(dimension, value);
  return dimension === LINE ? name.slice(name.lastIndexOf("/") + 1) : name;
}

// The golden angle keeps the hues of a dimension's costliest values apart.
const hues = dimensions.map((_, dimension) => {
  const ranked = [...sumBy(allCells, dimension).keys()].filter((value) => value);
  return new Map(ranked.map((value, rank) => [value, (250 + 61 * dimension + 137.5 * rank) % 360]));
});

/** @type {(dimension: number, value: number, shade?: "fill" | "ink") => string} */
export function colourOf(dimension, value, shade = "fill") {
  const hue = hues[dimension].get(value);
  return hue === undefined ? `var(--no-${shade})` : `oklch(var(--${shade}) ${hue})`;
}
