// Numbers, as people read them.
import { data, hasInstructions, hasSamples } from "page/model.js";

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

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

/** @param {number} mean */
export const rounds = (mean) => mean.toLocaleString("en", { maximumFractionDigits: 2 });

/** @type {(value: number, step: number, units: string[]) => string} */
function scaled(value, step, units) {
  const power = units.findLastIndex((_, i) => i === 0 || value >= step ** i);
  const amount = value / step ** power;
  return `${amount >= 100 ? Math.round(amount) : Number(amount.toPrecision(3))} ${units[power]}`;
}

/** @param {number} nanoseconds */
export const time = (nanoseconds) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} bytes */
export const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {import("page/model.js").Sum} total */
export function costs(total) {
  if (data.measure) return `${(data.sampleTime ? time : number)(total.samples)} of ${data.measure}`;

  const spent = data.sampleTime ? ` (${time(total.samples * data.sampleTime)})` : "";
  return [
    hasSamples && `${number(total.samples)} samples${spent}`,
    hasInstructions() && `${count(total.instructions)} instructions`,
  ]
    .filter((part) => part)
    .join(", ");
}
