// Costs along call stacks.

import { groupBy, selectedCells, sum, sumBy, weighty } from "page/model.js";
import { CODE, dimensions, FUNCTION, functionsIn, STACK } from "page/profile.js";
import { state } from "page/state.js";

/**
 * Each stack's functions, the outermost first, and its cost.
 * @type {(cells: number[]) => {functions: number[], cost: number, before: number}[]}
 */
export const stacksOf = (cells) =>
  [...groupBy(cells, STACK)].map(([stack, group]) => {
    const { cost, before } = sum(group);
    return { functions: functionsIn(stack), cost, before };
  });

/**
 * For each function, the cost of the stacks that have it, however often.
 * @param {number[]} cells
 */
export function inclusiveCosts(cells) {
  const count = dimensions[FUNCTION].values.length;
  const totals = { cost: new Float64Array(count), before: new Float64Array(count) };
  const lastStack = new Int32Array(count).fill(-1);

  for (const [i, { functions, cost, before }] of stacksOf(cells).entries())
    for (const each of functions) {
      if (lastStack[each] === i) continue;
      lastStack[each] = i;
      totals.cost[each] += cost;
      totals.before[each] += before;
    }
  return totals;
}

/** The function that was last pointed out, or else the costliest in the selection. */
export const subject = () =>
  state.subject ||
  state.selected.get(FUNCTION) ||
  state.focus ||
  ([selectedCells(), selectedCells(...CODE)]
    .flatMap((cells) => [...sumBy(weighty(cells), FUNCTION).keys()])
    .find((value) => value) ??
    0);
