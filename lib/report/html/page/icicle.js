// The levels as an icicle graph. Choosing a box selects its whole path, which zooms in on it.

import { colourOf } from "page/colours.js";
import { choice, heading, html, roving } from "page/dom.js";
import { namedAmount, share } from "page/figures.js";
import { extentOf, selectedCells, sum, sumBy, weight, weighty } from "page/model.js";
import { BLOCK, dimensions, FUNCTION, nameOf, shortNameOf, USER_LINE } from "page/profile.js";
import { change, state } from "page/state.js";

/** As a part of the whole width. */
const NARROWEST = 0.004;

/** @param {number[]} path A value for each dimension from the first on. */
function zoomTo(path) {
  const others = [...state.selected].filter(
    ([dimension]) => dimension > BLOCK && dimension !== USER_LINE,
  );
  change({
    selected: new Map([...path.entries(), ...others]),
    grouping: Math.min(path.length, BLOCK),
    subject: 0,
  });
}

/** @type {(path: number[], total: import("page/model.js").Sum, left: number, whole: number) => HTMLElement} */
function box(path, total, left, whole) {
  const dimension = path.length - 1;
  const value = path[dimension];
  const isDeepest =
    dimension === Math.max(...[...state.selected.keys()].filter((each) => each <= BLOCK));
  const label = `${nameOf(dimension, value)}\n${share(total.cost, whole)}: ${namedAmount(weight(), total.cost, dimension >= FUNCTION)}`;

  return html(
    "button",
    {
      ...choice(path.join(), isDeepest, () => zoomTo(isDeepest ? path.slice(0, -1) : path)),
      style: `left:${(100 * left) / whole}%;width:${(100 * total.cost) / whole}%;background:${colourOf(dimension, value)}`,
      title: label,
      "aria-label": label,
    },
    total.cost > whole / 50 &&
      html("span", {}, shortNameOf(dimension, value), html("small", {}, share(total.cost, whole))),
  );
}

export function drawIcicle() {
  if (weight().hasOverlaps || weight().knowsOnly) return [];

  const whole = sum(weighty(selectedCells()));
  const rows = dimensions.slice(0, BLOCK + 1).map(() => html("div", { class: "boxes" }));

  /** @type {(cells: number[], path: number[], start: number) => void} */
  function addBoxes(cells, path, start) {
    let left = start;
    for (const [value, total] of sumBy(cells, path.length)) {
      if (extentOf(total) <= whole.cost * NARROWEST) break;
      rows[path.length].append(box([...path, value], total, left, whole.cost));
      if (path.length < BLOCK) addBoxes(total.cells, [...path, value], left);
      left += total.cost;
    }
  }

  addBoxes(whole.cells, [], 0);
  const labelled = rows.flatMap((row, i) => [
    html("span", { class: "label" }, dimensions[i].name),
    row,
  ]);
  return [heading("Levels"), roving(html("div", { class: "lanes" }, labelled))];
}
