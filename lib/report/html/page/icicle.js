// The levels as an icicle graph. Choosing a box selects its whole path, which zooms in on it.
import { choice, heading, html, remark, roving } from "page/dom.js";
import { costs, share } from "page/figures.js";
import {
  BLOCK,
  change,
  colourOf,
  dimensions,
  nameOf,
  selectedCells,
  shortNameOf,
  state,
  sum,
  sumBy,
} from "page/model.js";

/** As a part of the whole width. */
const NARROWEST = 0.002;

/** @param {number[]} path A value for each dimension from the first on. */
function zoomTo(path) {
  const others = [...state.selected].filter(([dimension]) => dimension > BLOCK);
  change({
    selected: new Map([...path.entries(), ...others]),
    grouping: Math.min(path.length, BLOCK),
  });
}

/** @type {(path: number[], total: import("page/model.js").Sum, left: number, whole: number) => HTMLElement} */
function box(path, total, left, whole) {
  const dimension = path.length - 1;
  const value = path[dimension];
  const isDeepest = dimension === Math.max(...state.selected.keys());
  const label = `${nameOf(dimension, value)}\n${share(total.cost, whole)}: ${costs(total)}`;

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
  const whole = sum(selectedCells());
  const rows = dimensions.slice(0, BLOCK + 1).map(() => html("div", { class: "boxes" }));

  /** @type {(cells: number[], path: number[], start: number) => void} */
  function addBoxes(cells, path, start) {
    let left = start;
    for (const [value, total] of sumBy(cells, path.length)) {
      if (total.cost <= whole.cost * NARROWEST) break;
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
  return [
    heading("Levels"),
    whole.cost
      ? roving(html("div", { class: "lanes" }, labelled))
      : remark(`The selection has no ${state.metric}.`),
  ];
}
