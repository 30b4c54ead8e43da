// Which tags ran when, in all and in each thread. Dragging selects a range of time.
import { choice, heading, html, remark, roving, svg, swatch } from "page/dom.js";
import { number, time } from "page/figures.js";
import {
  change,
  colourOf,
  data,
  dimensions,
  inSamples,
  nameOf,
  PHASE,
  selectedCells,
  shortNameOf,
  state,
  sumAllTime,
  sumBy,
  THREAD,
  timeOf,
  toggle,
  valueIn,
} from "page/model.js";

const SLICES = data.slices.length;
const MOST_SERIES = 10;
const MOST_THREADS = 16;
const MOST_PHASES = 100;

/** @param {number[]} cells */
const bySamples = (cells) => inSamples(sumAllTime(cells));

/**
 * The samples of each series in each column. The last series has all other values.
 * @type {(groups: number[][], series: number[], width: number) => number[][][]}
 */
function tally(groups, series, width) {
  const lanes = groups.map(() => [...series, -1].map(() => new Array(SLICES / width).fill(0)));
  /** @type {number[][][]} */
  const rowsOfCell = [];

  for (const [lane, cells] of groups.entries())
    for (const cell of cells) {
      rowsOfCell[cell] ??= [];
      rowsOfCell[cell].push(lanes[lane].at(series.indexOf(valueIn(cell, state.grouping))) ?? []);
    }
  for (const [at, slice] of data.slices.entries())
    for (let i = 0; i < slice.length; i += 2)
      for (const row of rowsOfCell[slice[i]] ?? []) row[Math.floor(at / width)] += slice[i + 1];
  return lanes;
}

/** @param {number[][]} lane */
const tallest = (lane) =>
  Math.max(1, ...lane[0].map((_, x) => lane.reduce((all, row) => all + row[x], 0)));

/** @type {(lane: number[][], series: number[], top: number, kind: string) => SVGElement} */
function stack(lane, series, top, kind) {
  const heights = lane[0].map(() => top);
  const paths = lane.map((row, i) => {
    const bars = row.map((samples, x) => {
      heights[x] -= samples;
      return samples ? `M${x} ${heights[x]}h1v${samples}h-1z` : "";
    });
    const isOther = i === series.length;
    const colour = series[i] ? colourOf(state.grouping, series[i]) : "var(--no-ink)";
    return svg(
      "path",
      {
        d: bars.join(""),
        style: `fill:${colour}`,
      },
      svg("title", {}, isOther ? "others" : nameOf(state.grouping, series[i])),
    );
  });
  return svg(
    "svg",
    { class: kind, viewBox: `0 0 ${heights.length} ${top}`, preserveAspectRatio: "none" },
    paths,
  );
}

/** @param {number} slice */
const position = (slice) => `${(100 * slice) / SLICES}%`;

/** @param {number} nanoseconds */
const sliceAt = (nanoseconds) =>
  Math.max(0, Math.min(SLICES, ((nanoseconds - data.start) / data.length) * SLICES));

/** @type {(from: number, until: number) => void} */
function selectRange(from, until) {
  const [low, high] = [Math.round(Math.min(from, until)), Math.round(Math.max(from, until))];
  change({ range: high > low && high - low < SLICES ? [low, high] : null });
}

/** What lies over the lanes: the phases' ends, and the range, which a drag changes. */
function overlay() {
  const shade = html("div", { class: "range" });
  /** @param {number[] | null} range */
  const show = (range) => {
    shade.hidden = !range;
    if (range)
      shade.style.inset = `0 ${position(SLICES - Math.max(...range))} 0 ${position(Math.min(...range))}`;
  };
  /** @param {PointerEvent} event */
  const sliceOf = ({ clientX }) => {
    const { left, width } = element.getBoundingClientRect();
    return Math.max(0, Math.min(1, (clientX - left) / width)) * SLICES;
  };
  /** @param {PointerEvent} down */
  const pointerdown = (down) => {
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (move) => show([sliceOf(down), sliceOf(move)]);
    element.onpointerup = (up) => selectRange(sliceOf(down), sliceOf(up));
  };
  const marks = data.phaseEnds
    .slice(0, MOST_PHASES)
    .map(
      (end) =>
        end.name !== null &&
        html("div", { class: "mark", style: `left:${position(sliceAt(end.time))}` }),
    );
  const element = html("div", { class: "overlay", pointerdown }, shade, marks);

  show(state.range);
  return element;
}

function phaseLane() {
  const boxes = data.phaseEnds.slice(0, MOST_PHASES).map((end, i) => {
    const from = sliceAt(data.phaseEnds[i - 1]?.time ?? 0);
    const value = dimensions[PHASE].values.findIndex(({ name }) => name === end.name);
    const style = `left:${position(from)};width:${position(sliceAt(end.time) - from)};background:${colourOf(PHASE, value)}`;
    const chosen = choice(`phase ${i}`, state.selected.get(PHASE) === value, () =>
      toggle(PHASE, value),
    );
    return (
      value > 0 &&
      html("button", { ...chosen, style, title: nameOf(PHASE, value) }, html("span", {}, end.name))
    );
  });
  return boxes.some((box) => box)
    ? [html("span", { class: "label" }, "phase"), roving(html("div", { class: "boxes" }, boxes))]
    : [];
}

/** @type {(label: string, end: number) => HTMLElement} */
function rangeInput(label, end) {
  const range = state.range ?? [0, SLICES];
  /** @param {{target: HTMLInputElement}} event */
  const changed = ({ target }) =>
    selectRange(range[1 - end], target.value ? sliceAt(target.valueAsNumber * 1e9) : end * SLICES);
  const value = Number((timeOf(range[end]) / 1e9).toPrecision(4));
  return html(
    "label",
    {},
    label,
    html("input", {
      type: "number",
      step: "any",
      value,
      "data-key": `range ${end}`,
      change: changed,
    }),
    "s",
  );
}

/** @type {(dimension: number, value: number, ...content: import("page/dom.js").Child[]) => HTMLElement} */
const valueButton = (dimension, value, ...content) =>
  html(
    "button",
    {
      ...choice(`${dimension} ${value}`, state.selected.get(dimension) === value, () =>
        toggle(dimension, value),
      ),
      class: "plain",
    },
    ...content,
  );

export function drawTimeline() {
  if (!data.slices.some((slice) => slice.length)) return [];

  const cells = selectedCells();
  /** @param {number} column */
  const ranked = (column) =>
    [...sumBy(cells, column, bySamples)].filter(([, total]) => total.samples);
  const series = ranked(state.grouping)
    .slice(0, MOST_SERIES)
    .map(([value]) => value);
  const sampled = ranked(THREAD);
  const allThreads = sampled.length > 1 ? sampled : [];
  const threads = allThreads
    .slice(0, MOST_THREADS)
    .filter(([, { samples }]) => samples >= allThreads[0][1].samples / 100);
  // A column needs several samples for its colours to mean anything.
  const samples = data.slices.reduce((all, slice) => all + slice.length / 2, 0);
  const width = [2, 4, 5, 8, 10, 20].find((slices) => (samples * slices) / SLICES >= 8) ?? 25;
  const [total, ...lanes] = tally([cells, ...threads.map(([, each]) => each.cells)], series, width);
  const top = Math.max(...lanes.map(tallest));
  const ticks = [0, 1, 2, 3, 4, 5].map((i) => html("span", {}, time(timeOf((i * SLICES) / 5))));

  return [
    heading(
      "Activity",
      roving(
        html(
          "span",
          { class: "legend" },
          series.map((value) =>
            valueButton(
              state.grouping,
              value,
              swatch(colourOf(state.grouping, value)),
              shortNameOf(state.grouping, value),
            ),
          ),
        ),
      ),
      html("span", { class: "range-inputs" }, rangeInput("from", 0), rangeInput("to", 1)),
    ),
    html("div", { class: "lanes" }, phaseLane()),
    roving(
      html(
        "div",
        { class: "lanes" },
        html("span", { class: "label" }, "in all"),
        stack(total, series, tallest(total), "all"),
        threads.flatMap(([thread], i) => [
          html(
            "span",
            { class: "label", title: dimensions[THREAD].values[thread].note },
            valueButton(THREAD, thread, `thread ${nameOf(THREAD, thread)}`),
          ),
          stack(lanes[i], series, top, "thread"),
        ]),
        overlay(),
      ),
    ),
    html("div", { class: "ticks" }, ticks),
    allThreads.length > threads.length &&
      remark(`The table has ${number(allThreads.length - threads.length)} more threads.`),
    state.range &&
      data.hasInstructions &&
      remark("Counters have no times, so a range shows samples alone."),
  ];
}
