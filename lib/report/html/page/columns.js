// The rows and columns of the table: the selection, by one dimension.

import { amount, count, difference, growth, share, time, usualMetrics } from "page/figures.js";
import { amountIn, imbalanceOf, selectedCells, sum, sumBy, weight, weighty } from "page/model.js";
import { CODE, data, dimensions, FUNCTION, isDiff, RANK, THREAD } from "page/profile.js";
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
  const counted = grouping === FUNCTION ? "calls" : grouping < FUNCTION ? "entries" : "runs";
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
    { title: counted, of: (row) => row.count, show: count },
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
