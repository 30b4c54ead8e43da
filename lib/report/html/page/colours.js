// The colours of values and of changes.
import { allCells, columns, dimensions, FUNCTION, metrics } from "page/profile.js";

/** @type {Map<number, number>[]} */
const hues = [];

/**
 * The golden angle keeps the hues of a dimension's costliest values apart.
 * @param {number} dimension
 */
function findHues(dimension) {
  const costs = new Float64Array(dimensions[dimension].values.length);
  const column = columns[dimension];
  for (const cell of allCells) costs[column[cell]] += metrics[0].after[cell];

  const ranked = [...costs.keys()].slice(1).sort((a, b) => costs[b] - costs[a]);
  return new Map(ranked.map((value, rank) => [value, (250 + 61 * dimension + 137.5 * rank) % 360]));
}

/** @type {(dimension: number, value: number, shade?: "fill" | "ink") => string} */
export function colourOf(dimension, value, shade = "fill") {
  hues[dimension] ??= findHues(dimension);
  const hue = hues[dimension].get(value);
  return hue === undefined ? `var(--no-${shade})` : `oklch(var(--${shade}) ${hue})`;
}

/**
 * Functions are pale and warm in a flame graph, so that tags stand out.
 * @type {(dimension: number, value: number) => string}
 */
export const frameColourOf = (dimension, value) =>
  dimension === FUNCTION && value
    ? `oklch(var(--pale) ${35 + ((value * 23) % 60)})`
    : colourOf(dimension, value);

/**
 * Red for more and blue for less; the deeper, the larger the change is against the cost.
 * @param {{cost: number, before: number}} total
 */
export function changeColourOf({ cost, before }) {
  const part = Math.abs(cost - before) / Math.max(Math.abs(cost), Math.abs(before), 1e-9);
  const depth = Math.round(100 * Math.sqrt(Math.min(1, part)));
  return `color-mix(in srgb, var(--${cost > before ? "warm" : "cool"}) ${depth}%, var(--no-fill))`;
}
