// The bar that says what is selected, and has the search and the choice of a metric.
import { colourOf } from "page/colours.js";
import { html, swatch } from "page/dom.js";
import { costs, share, time } from "page/figures.js";
import { added, imbalanceOf, isKnown, selectedCells, sum, weight, weighty } from "page/model.js";
import {
  allCells,
  dimensions,
  FUNCTION,
  hasCode,
  isDiff,
  metrics,
  shortNameOf,
  timeOf,
} from "page/profile.js";
import { searchBox } from "page/search.js";
import { change, clear, hasSelection, state, toggle } from "page/state.js";

/** @type {(key: string, click: () => void, ...content: import("page/dom.js").Child[]) => HTMLElement} */
const chip = (key, click, ...content) =>
  html(
    "button",
    { class: "chip", title: "Remove from the selection", "data-key": key, click },
    ...content,
    " ×",
  );

function chips() {
  const times = state.range?.map((slice) => time(timeOf(slice))).join(" to ");
  return [
    ...[...state.selected].map(([dimension, value]) =>
      chip(
        `chip ${dimension}`,
        () => toggle(dimension, value),
        swatch(colourOf(dimension, value)),
        `${dimensions[dimension].name}: ${shortNameOf(dimension, value)}`,
      ),
    ),
    times && chip("chip time", () => change({ range: null }), times),
    state.focus > 0 &&
      chip(
        "chip focus",
        () => change({ focus: 0, zoom: [] }),
        `under ${shortNameOf(FUNCTION, state.focus)}`,
      ),
    ...state.hidden.map((value) =>
      chip(
        `chip hidden ${value}`,
        () => change({ hidden: state.hidden.filter((each) => each !== value), zoom: [] }),
        `without the frame ${shortNameOf(FUNCTION, value)}`,
      ),
    ),
  ];
}

function metricChoice() {
  const offered = metrics.filter((metric) => !metric.knowsOnly || isKnown(metric));
  /** @param {{target: HTMLSelectElement}} event */
  const changed = ({ target }) => change({ metric: offered[target.selectedIndex] });
  const options = offered.map((metric) =>
    html("option", { selected: metric === weight(), disabled: !isKnown(metric) }, metric.title),
  );
  return html(
    "label",
    {},
    "Size by ",
    html("select", { "data-key": "metric", change: changed }, options),
  );
}

export const goToCode = () => document.getElementById("code")?.scrollIntoView();

export function drawSelection() {
  const total = sum(selectedCells());
  const imbalance = imbalanceOf({ ...total, cells: weighty(total.cells) });
  const isPart = state.selected.size || state.range || state.focus;
  const whole = weight().hasOverlaps ? 0 : added(allCells, weight().after);

  return [
    html(
      "div",
      { class: "selected" },
      html(
        "div",
        { class: "line" },
        html("strong", {}, isPart ? share(total.cost, whole) : "Everything"),
        html("span", { id: "total", role: "status" }, costs(total)),
        imbalance !== undefined && html("span", {}, `${share(imbalance, 1)} imbalance`),
      ),
      html(
        "div",
        { class: "line" },
        chips(),
        !hasSelection() && html("span", { class: "remark" }, "Click anything to select it"),
      ),
    ),
    html(
      "button",
      { "data-key": "clear", title: "Esc", disabled: !hasSelection(), click: clear },
      "Clear",
    ),
    (isDiff || hasCode) && html("button", { "data-key": "code", click: goToCode }, "Code ↓"),
    searchBox,
    metricChoice(),
  ];
}
