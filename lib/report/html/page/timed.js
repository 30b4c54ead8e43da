// How long the entries to timed tags took.
import { colourOf } from "page/colours.js";
import { choice, heading, html, remark, roving, svg, swatch } from "page/dom.js";
import { number, time } from "page/figures.js";
import { data, dimensions, FUNCTION, shortNameOf } from "page/profile.js";
import { state, toggle } from "page/state.js";

const MOST_ROWS = 100;
const HEIGHT = 20;

const timings = data.timings ?? [];
const steps = timings.flatMap(({ durations }) => durations.map(([step]) => step));
const shortest = steps.reduce((a, b) => Math.min(a, b), Infinity);
const longest = steps.reduce((a, b) => Math.max(a, b), 0);

/** @param {number} step */
const lengthAt = (step) => time(2 ** (step / 2) - 1);

/**
 * A rare length still gets a bar that can be seen.
 * @param {Timing} timing
 */
function distribution({ dimension, value, durations }) {
  const most = Math.max(...durations.map(([, entries]) => entries));
  const bars = durations.map(([step, entries]) => {
    const height = Math.max(2, (HEIGHT * entries) / most);
    return svg(
      "rect",
      { x: step - shortest, y: HEIGHT - height, width: 0.9, height },
      svg("title", {}, `${number(entries)} took ${lengthAt(step)} to ${lengthAt(step + 1)}`),
    );
  });
  return svg(
    "svg",
    {
      viewBox: `0 0 ${longest + 1 - shortest} ${HEIGHT}`,
      preserveAspectRatio: "none",
      style: `fill:${colourOf(dimension, value, "ink")}`,
    },
    bars,
  );
}

/** @param {Timing} timing */
function row(timing) {
  const { dimension, value, entries, wall, cpu, p50, p99, max } = timing;
  const figures = [wall, cpu, p50, p99, max].map((each) => each !== null && time(each));

  return html(
    "tr",
    choice(`timed ${dimension} ${value}`, state.selected.get(dimension) === value, () =>
      toggle(dimension, value),
    ),
    [number(entries), ...figures].map((text) => html("td", { class: "number" }, text)),
    html("td", { class: "distribution" }, timing.durations.length > 0 && distribution(timing)),
    html(
      "td",
      { class: "text" },
      swatch(colourOf(dimension, value)),
      shortNameOf(dimension, value),
      FUNCTION > 1 && html("small", {}, dimensions[dimension].name),
    ),
  );
}

export function drawTimed() {
  if (!timings.length) return [];

  const scale = steps.length ? `${lengthAt(shortest)} … ${lengthAt(longest + 1)}` : "";
  const headers = ["entries", "wall", "CPU", "p50", "p99", "max"].map((name) =>
    html("th", { class: "number" }, name),
  );
  const ranked = timings.toSorted((a, b) => (b.wall ?? 0) - (a.wall ?? 0));

  return [
    heading("Timed tags", remark("Of all their entries. Lengths are on a logarithmic scale.")),
    html(
      "div",
      { class: "scrolled", "data-scroll": "timed" },
      html(
        "table",
        {},
        html("thead", {}, html("tr", {}, headers, html("th", {}, scale), html("th", {}, "tag"))),
        roving(html("tbody", {}, ranked.slice(0, MOST_ROWS).map(row))),
      ),
    ),
  ];
}
