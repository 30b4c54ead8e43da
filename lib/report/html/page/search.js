// Finding a name in any dimension.
import { colourOf } from "page/colours.js";
import { choice, html, remark, roving, swatch } from "page/dom.js";
import { share } from "page/figures.js";
import { amountsOf, remembered, sum, sumBy, weight, weighty } from "page/model.js";
import { allCells, BLOCK, CODE, dimensions, FUNCTION, nameOf, shortNameOf } from "page/profile.js";
import { fill } from "page/redraw.js";
import { inclusiveCosts } from "page/stacks.js";
import { change, selectionWithout } from "page/state.js";

const MOST_RESULTS = 30;

const field = /** @type {HTMLInputElement} */ (
  html("input", {
    type: "search",
    placeholder: "Search everything",
    "aria-label": "Search everything",
    input: showResults,
    focus: showResults,
    keydown: leaveField,
  })
);
const results = html("div", { class: "results", hidden: true });

// Pressing a result must not take the focus from the box, which would close it before the click.
results.addEventListener("mousedown", (event) => event.preventDefault());

export const searchBox = html("div", { class: "search" }, field, results);

/** @type {(dimension: number, value: number) => boolean} */
export function isFound(dimension, value) {
  const { name, short, note } = dimensions[dimension].values[value];
  const wanted = field.value.trim().toLowerCase();
  return wanted !== "" && [name, short, note].some((text) => text?.toLowerCase().includes(wanted));
}

/**
 * In the whole profile, and for a function with its callees.
 * @type {(dimension: number, value: number) => number}
 */
function costOf(dimension, value) {
  const cells = weighty(allCells);
  if (dimension === FUNCTION && weight().hasStacks)
    return remembered("search stacks", () => inclusiveCosts(cells)).cost[value];
  return remembered(`search ${dimension}`, () => sumBy(cells, dimension)).get(value)?.cost ?? 0;
}

/** @type {(dimension: number, value: number) => void} */
function choose(dimension, value) {
  const selected = selectionWithout(CODE);
  const found = dimension === FUNCTION ? { subject: value } : {};

  if (dimension !== FUNCTION) selected.set(dimension, value);
  field.focus();
  results.hidden = true;
  change({ selected, grouping: dimension, ...found });
}

function showResults() {
  const whole = weight().hasOverlaps ? 0 : sum(allCells, amountsOf(weight())).cost;
  const found = dimensions
    .flatMap(({ kind, values }, dimension) =>
      kind === "plan" || dimension === BLOCK
        ? []
        : [...values.keys()]
            .filter((value) => isFound(dimension, value))
            .map((value) => ({ dimension, value, cost: costOf(dimension, value) })),
    )
    .sort((a, b) => b.cost - a.cost);
  const buttons = found.slice(0, MOST_RESULTS).map(({ dimension, value, cost }) =>
    html(
      "button",
      {
        ...choice(`found ${dimension} ${value}`, false, () => choose(dimension, value)),
        class: "result",
        title: nameOf(dimension, value),
      },
      html("span", { class: "part" }, share(cost, whole)),
      swatch(colourOf(dimension, value)),
      shortNameOf(dimension, value),
      html("small", {}, dimensions[dimension].name),
    ),
  );

  fill(results, [
    field.value.trim() !== "" &&
      (found.length ? roving(html("div", {}, buttons)) : remark("Nothing matches.")),
  ]);
  for (const frame of /** @type {NodeListOf<HTMLElement>} */ (
    document.querySelectorAll("[data-frame]")
  )) {
    const [dimension, value] = (frame.dataset.frame ?? "").split(",").map(Number);
    frame.classList.toggle("found", isFound(dimension, value));
  }
}

/** @param {KeyboardEvent} event */
function leaveField(event) {
  const first = results.querySelector("button");
  if (event.key === "Enter") first?.click();
  if (event.key === "ArrowDown") first?.focus();
  if (event.key === "Enter" || event.key === "ArrowDown") event.preventDefault();
}
