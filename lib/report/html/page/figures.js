// Numbers, as people read them.

import { added, amountIn, isKnown, weight } from "page/model.js";
import { CODE, data, metrics } from "page/profile.js";
import { state } from "page/state.js";

/** @typedef {import("page/profile.js").Metric} Metric */

export const number = new Intl.NumberFormat("en").format;

/**
 * A figure from the counters: marked unless it is exact, and blank if it is unknown.
 * @param {number} value
 */
export function count(value) {
  const isExact = data.head.counts !== "approximate" && Number.isSafeInteger(value);
  return value < 0 ? "" : `${isExact ? "" : "~"}${number(value)}`;
}

/** @type {(part: number, whole: number) => string} */
export const share = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "");

/**
 * Only what never or always happens is 0% or 100%.
 * @param {number} part
 */
export const chance = (part) =>
  part > 0 && part < 0.001 ? "<0.1%" : part > 0.999 && part < 1 ? ">99.9%" : share(part, 1);

/** @type {(value: number, relativeError: number) => string} */
export const measured = (value, relativeError) =>
  `${value < 1000 ? Number(value.toPrecision(3)) : number(Math.round(value))} ±${Math.ceil(100 * relativeError)}%`;

/** @param {number} mean */
export const rounds = (mean) => mean.toLocaleString("en", { maximumFractionDigits: 2 });

/** @type {(value: number, step: number, units: string[]) => string} */
function scaled(value, step, units) {
  const power = units.findLastIndex((_, i) => i === 0 || Math.abs(value) >= step ** i);
  const amount = value / step ** power;
  return `${Math.abs(amount) >= 100 ? Math.round(amount) : Number(amount.toPrecision(3))} ${units[power]}`;
}

/** @param {number} nanoseconds */
export const time = (nanoseconds) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} bytes */
export const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/**
 * An amount of a metric, in its unit. The heap's are estimates for a part of the code.
 * @type {(metric: Metric, value: number, isOfCode?: boolean) => string}
 */
export function amount(metric, value, isOfCode = false) {
  const isByCode = isOfCode || state.focus || CODE.some((each) => state.selected.has(each));
  const isEstimate =
    metric.kind === "instructions"
      ? metric.isEstimate || !Number.isSafeInteger(Math.round(value))
      : metric.hasSampledPaths && isByCode;
  const show = metric.unit === "ns" ? time : metric.unit === "bytes" ? size : number;

  return `${isEstimate ? "~" : ""}${show(metric.kind === "instructions" ? Math.round(value) : value)}`;
}

/** @type {(metric: Metric, value: number, isOfCode?: boolean) => string} */
export function namedAmount(metric, value, isOfCode) {
  const spent = metric.sampleTime ? ` (${time(value * metric.sampleTime)})` : "";
  const joint = metric.unit === "ns" || metric.unit === "bytes" ? " of " : " ";
  return `${amount(metric, value, isOfCode)}${joint}${metric.title}${spent}`;
}

/** @param {{cost: number, before: number}} total */
export const growth = ({ cost, before }) =>
  before
    ? `${cost > before ? "+" : ""}${share(cost - before, Math.abs(before))}`
    : cost
      ? "new"
      : "";

/** @param {number} change */
export const difference = (change) => `${change > 0 ? "+" : ""}${amount(weight(), change)}`;

/** The metric that sizes the views, and those that are worth seeing beside any. */
export const usualMetrics = () =>
  metrics.filter(
    (metric) =>
      metric === weight() ||
      (!weight().before && (metric === metrics[0] || metric.kind === "instructions")),
  );

/** @param {{cost: number, before: number, cells?: number[]}} total Without cells, it is of code. */
export function costs(total) {
  const { cost, before, cells } = total;

  if (weight().before)
    return `${amount(weight(), before, !cells)} → ${namedAmount(weight(), cost, !cells)}, ${growth(total)}`;
  if (!cells) return namedAmount(weight(), cost, true);
  return usualMetrics()
    .filter(isKnown)
    .map((metric) => {
      const value = amountIn(metric, cells);
      if (metric.hasOverlaps && cells.filter((cell) => added([cell], metric.after)).length > 1)
        return `${metric.title} is known only with callees`;
      return value === undefined ? `${metric.title} unknown` : namedAmount(metric, value);
    })
    .join(", ");
}
