// The rows and columns of the table: the selection, by one dimension.

import {
  amount,
  count,
  difference,
  growth,
  measured,
  share,
  time,
  usualMetrics,
} from "page/figures.js";
import {
  amountIn,
  groupBy,
  imbalanceOf,
  selectedCells,
  sum,
  sumBy,
  weight,
  weighty,
} from "page/model.js";
import {
  CODE,
  data,
  dimensions,
  FUNCTION,
  instructions,
  isDiff,
  LISTING,
  metrics,
  RANK,
  THREAD,
} from "page/profile.js";
import { countsInSelection } from "page/runs.js";
import { inclusiveCosts } from "page/stacks.js";
import { state } from "page/state.js";

/**
 * @typedef {Value & import("page/model.js").Sum & {value: number, inclusive?: number, isEstimate?: boolean}} Row
 * @typedef {{title: string, of: (row: Row) => number | undefined, show: (value: number, row: Row) => string}} Column
 */

/** A value's own count and totals are of the whole recording. */
const isWhole = () =>
  !state.range && !state.focus && [...state.selected.keys()].every((at) => at === state.grouping);

/** @returns {Row[]} */
export function findRows() {
  const { values } = dimensions[state.grouping];
  const cells = selectedCells(state.grouping);
  const sums = sumBy(cells, state.grouping);
  const counts = countsInSelection(state.grouping);
  const hasStacks = state.grouping === FUNCTION && weight().hasStacks && !isDiff;
  const stacked = hasStacks ? inclusiveCosts(weighty(cells)).cost : undefined;
  /** @param {number} value */
  const inclusiveOf = (value) =>
    stacked ? stacked[value] : isWhole() ? values[value].totals?.[weight().number] : undefined;

  for (const value of values.keys())
    if (inclusiveOf(value) && !sums.has(value)) sums.set(value, sum([]));
  return [...sums].map(([value, { cells: own, cost, before }]) => {
    const { name, short, note, lacksCounts, totals, count: whole } = values[value];
    return {
      name,
      short,
      note,
      lacksCounts,
      value,
      cells: own,
      cost,
      before,
      count: isWhole() ? whole : counts.get(value),
      inclusive: inclusiveOf(value),
      isEstimate: !stacked && totals?.isEstimate,
    };
  });
}

/** @type {(metric: import("page/profile.js").Metric, title?: string) => Column[]} */
function metricColumns(metric, title = metric.title) {
  const isOfCode = CODE.includes(state.grouping);
  /** @param {Row} row */
  const of = (row) =>
    metric.hasOverlaps && row.inclusive !== undefined
      ? undefined
      : metric.kind === "instructions" && row.lacksCounts && !isOfCode
        ? undefined
        : amountIn(metric, row.cells);

  return [
    { title, of, show: (value) => amount(metric, value, isOfCode) },
    { title: "time", of: (row) => (of(row) ?? 0) * metric.sampleTime || undefined, show: time },
  ];
}

/**
 * The samples in those of a row's functions that have counters.
 * @type {(metric: import("page/profile.js").Metric, row: Row) => number}
 */
function countedSamples(metric, row) {
  let samples = 0;
  for (const cells of groupBy(row.cells, LISTING).values())
    if (instructions && amountIn(instructions, cells)) samples += amountIn(metric, cells) ?? 0;
  return samples;
}

/**
 * A sampled event for each instruction, or for each of a row's count, which is of that THING.
 * @type {(metric: import("page/profile.js").Metric, thing: string) => Column | false}
 */
function ratioColumn(metric, thing) {
  if (!metric.ratio) return false;

  const { kind, event, period, lost } = metric.ratio;
  const isByCount = kind === "per_count";
  /** @param {Row} row */
  const eventsIn = (row) =>
    period * (isByCount ? (amountIn(metric, row.cells) ?? 0) : countedSamples(metric, row));
  /** @param {Row} row */
  const thingsIn = (row) =>
    (isByCount ? row.count : instructions && amountIn(instructions, row.cells)) ?? 0;

  return {
    title: `${event}/${isByCount ? thing : "instruction"}`,
    of: (row) => (thingsIn(row) > 0 && eventsIn(row) / thingsIn(row)) || undefined,
    show: (value, row) =>
      measured(value, Math.hypot(Math.sqrt((period - 1) / eventsIn(row)), lost)),
  };
}

/** @returns {Column[]} */
function comparedColumns() {
  /** @param {number} value */
  const show = (value) => amount(weight(), value, CODE.includes(state.grouping));
  return [
    {
      title: "change",
      of: ({ cost, before }) => Math.abs(cost - before),
      show: (_, { cost, before }) => difference(cost - before),
    },
    {
      title: "growth",
      of: ({ cost, before }) => (before ? cost / before : Number.MAX_VALUE),
      show: (_, row) => growth(row),
    },
    { title: "before", of: (row) => row.before, show },
    { title: "after", of: (row) => row.cost, show },
  ];
}

/**
 * Those that say something about any row. The first is the one to sort by.
 * @type {(rows: Row[], whole: number) => Column[]}
 */
export function findColumns(rows, whole) {
  if (isDiff) return comparedColumns();

  const { grouping } = state;
  const [thing, things] =
    grouping === FUNCTION
      ? ["call", "calls"]
      : grouping < FUNCTION
        ? ["entry", "entries"]
        : ["run", "runs"];
  const isSummed = data.head.rank_count || data.head.thread_count;
  /** @type {(Column | false)[]} */
  const columns = [
    !weight().hasOverlaps && {
      title: grouping === FUNCTION ? "self" : "share",
      of: (row) => row.cost,
      show: (cost) => share(cost, whole),
    },
    ...usualMetrics().flatMap((metric) => metricColumns(metric)),
    {
      title: "with callees",
      of: (row) => row.inclusive,
      show: (cost, row) =>
        amount(weight(), cost, true).replace(/^~?/, row.isEstimate ? "~" : "$&") +
        (weight().hasOverlaps ? "" : ` · ${share(cost, whole)}`),
    },
    { title: things, of: (row) => row.count, show: count },
    ...metrics.map((metric) => ratioColumn(metric, thing)),
    Boolean(isSummed) &&
      grouping !== RANK &&
      grouping !== THREAD && {
        title: "imbalance",
        of: imbalanceOf,
        show: (part) => share(part, 1),
      },
  ];
  return columns.flatMap((column) =>
    column && rows.some((row) => column.of(row) !== undefined) ? column : [],
  );
}
