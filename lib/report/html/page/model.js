// Sums over what is selected.
import {
  allCells,
  CODE,
  columns,
  data,
  dimensions,
  metrics,
  RANK,
  STACK,
  stacksWith,
  THREAD,
  WAIT,
} from "page/profile.js";
import { state } from "page/state.js";

/** @typedef {import("page/profile.js").Metric} Metric */

/** @type {Map<unknown, any>} */
const memos = new Map();

/** Call this whenever the state has changed. */
export const forgetSums = () => memos.clear();

/**
 * What several views need is worked out once.
 * @template T
 * @type {<T>(key: unknown, find: () => T) => T}
 */
export function remembered(key, find) {
  if (!memos.has(key)) memos.set(key, find());
  return memos.get(key);
}

/** @param {number} dimension */
const isAsked = (dimension) => state.grouping === dimension || state.selected.has(dimension);

const isByTags = () =>
  dimensions.some(
    ({ kind }, dimension) => (kind === "level" || kind === "plan") && isAsked(dimension),
  );

export const asksForFoldedThreads = () => data.foldsThreads && isAsked(THREAD);

/**
 * Whether a metric is kept apart in all the ways that the selection needs. Counters have neither
 * times nor stacks, for example.
 * @param {Metric} metric
 */
export function isKnown(metric) {
  if ((state.range && !metric.times.length) || (state.focus && !metric.hasStacks)) return false;
  if (metric.knowsOnly === "code" && isByTags()) return false;
  if (metric.knowsOnly === "tags" && (!isByTags() || CODE.some(isAsked))) return false;
  if (metric.kind === "timed") return !CODE.some((dimension) => state.selected.has(dimension));
  return metric.kind !== "instructions" || !(asksForFoldedThreads() || state.selected.get(WAIT));
}

/** The metric that sizes the views: the chosen one, or the first that is known. */
export const weight = () =>
  remembered(
    "weight",
    () =>
      [
        state.metric,
        ...metrics.filter(({ title }) => title === state.metric.title),
        ...metrics,
      ].find(isKnown) ?? state.metric,
  );

/**
 * For each cell, in the selected time.
 * @param {Metric} metric
 */
export const amountsOf = (metric) =>
  remembered(metric, () => {
    if (!state.range && isKnown(metric)) return metric.after;

    const [from, until] = state.range ?? [0, 0];
    const found = new Float64Array(allCells.length);
    for (const { cells, firsts, lengths, amounts } of isKnown(metric) ? metric.times : [])
      for (let i = 0; i < cells.length; i++) {
        const inside = Math.min(until, firsts[i] + lengths[i]) - Math.max(from, firsts[i]);
        if (inside > 0) found[cells[i]] += (amounts[i] * inside) / lengths[i];
      }
    return found;
  });

/** @type {(cells: number[], column: number, value: number) => number[]} */
export function cellsWith(cells, column, value) {
  const values = columns[column];
  const found = [];
  for (let i = 0; i < cells.length; i++) if (values[cells[i]] === value) found.push(cells[i]);
  return found;
}

/**
 * The cells that are selected, whatever their time. A view leaves out the dimensions that it
 * offers a choice of.
 * @param {number[]} leftOut
 */
export function selectedCells(...leftOut) {
  const wanted = [...state.selected].filter(([dimension]) => !leftOut.includes(dimension));

  return remembered(`cells ${wanted}`, () => {
    let cells = allCells;
    for (const [dimension, value] of wanted) cells = cellsWith(cells, dimension, value);
    if (!state.focus) return cells;
    const isFocused = stacksWith(state.focus);
    return cells.filter((cell) => isFocused[columns[STACK][cell]]);
  });
}

/** @type {(cells: number[], amounts?: Float64Array) => number} */
export function added(cells, amounts) {
  let total = 0;
  if (amounts) for (let i = 0; i < cells.length; i++) total += amounts[cells[i]];
  return total;
}

/**
 * The cost is in the metric that sizes the views. A page of differences has an earlier one too.
 * @typedef {{cells: number[], cost: number, before: number}} Sum
 * @type {(cells: number[], amounts?: Float64Array) => Sum}
 */
export const sum = (cells, amounts = amountsOf(weight())) => ({
  cells,
  cost: added(cells, amounts),
  before: added(cells, weight().before),
});

/**
 * How much room something gets: on a page of differences, enough for what has gone too.
 * @param {{cost: number, before: number}} total
 */
export const extentOf = ({ cost, before }) => Math.max(0, cost) + Math.max(0, before);

/** @type {(cells: number[], column: number) => Map<number, number[]>} */
export function groupBy(cells, column) {
  const values = columns[column];
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  /** @type {number[]} */
  let group = [];
  let last = Number.NaN;

  for (const cell of cells) {
    if (values[cell] !== last) {
      last = values[cell];
      group = groups.get(last) ?? [];
      if (!group.length) groups.set(last, group);
    }
    group.push(cell);
  }
  return groups;
}

/**
 * The sums for a column's values, the costliest first.
 * @type {(cells: number[], column: number, amounts?: Float64Array) => Map<number, Sum>}
 */
export function sumBy(cells, column, amounts = amountsOf(weight())) {
  const counted = metrics.find((each) => each.kind === "instructions" && isKnown(each))?.after;
  const sums = [...groupBy(cells, column)]
    .map(([value, group]) => ({ value, total: sum(group, amounts), other: added(group, counted) }))
    .filter(({ total, other }) => total.cost || total.before || other)
    .sort((a, b) => extentOf(b.total) - extentOf(a.total) || b.other - a.other);

  return new Map(sums.map(({ value, total }) => [value, total]));
}

/** @type {(cells: number[], amounts: Float64Array, others?: Float64Array) => number[]} */
export function having(cells, amounts, others = amounts) {
  const found = [];
  for (let i = 0; i < cells.length; i++)
    if (amounts[cells[i]] || others[cells[i]]) found.push(cells[i]);
  return found;
}

/**
 * Those of some cells that count in the metric that sizes the views.
 * @param {number[]} cells
 */
export const weighty = (cells) =>
  remembered(cells, () => having(cells, amountsOf(weight()), weight().before));

/**
 * A metric's amount in some cells, if it is known. Code that has other costs and no instructions
 * was not counted.
 * @type {(metric: Metric, cells: number[]) => number | undefined}
 */
export function amountIn(metric, cells) {
  if (!isKnown(metric)) return undefined;

  const amount = added(cells, amountsOf(metric));
  if (metric.kind !== "instructions") return amount;
  const lacksCounts = [...state.selected].some(
    ([dimension, value]) =>
      !CODE.includes(dimension) && dimensions[dimension].values[value].lacksCounts,
  );
  return lacksCounts || !amount ? undefined : amount;
}

/**
 * How far the busiest rank or thread is above the mean, as a part of it. Undefined unless several
 * are summed.
 * @param {Sum} total
 */
export function imbalanceOf({ cells, cost }) {
  const { rank_count: ranks, thread_count: threads } = data.head;
  const workers = ranks ?? threads;
  const isApart = state.selected.has(RANK) || state.selected.has(THREAD);
  if (!workers || cost <= 0 || isApart || weight().before) return undefined;
  if (!ranks && data.foldsThreads && weight().kind === "instructions") return undefined;

  const amounts = amountsOf(weight());
  let busiest = 0;
  for (const group of groupBy(cells, ranks ? RANK : THREAD).values())
    busiest = Math.max(busiest, added(group, amounts));
  return (busiest * workers) / cost - 1;
}
