// Which tags ran or waited when, in all and in each thread, and how much of the heap was in use.
import { colourOf } from "page/colours.js";
import { choice, heading, html, remark, roving, svg, swatch } from "page/dom.js";
import { number, size, time } from "page/figures.js";
import { groupBy, having, selectedCells, sumBy, weight } from "page/model.js";
import {
  allCells,
  columns,
  data,
  dimensions,
  instructions,
  liveBytes,
  metrics,
  nameOf,
  PHASE,
  shortNameOf,
  sliceAt,
  THREAD,
  timeOf,
  valueNamed,
} from "page/profile.js";
import { MOST_PHASES, overlay, position, rangeFields, showRangeInFields } from "page/range.js";
import { state, toggle } from "page/state.js";

const MOST_SERIES = 10;
const MOST_THREADS = 16;

/**
 * The amount of each series in each column of some cells. The last series has all other values.
 * @typedef {Float64Array[]} Lane
 * @type {(times: import("page/profile.js").Times[], groups: number[][], series: number[], width: number) => Lane[]}
 */
function tally(times, groups, series, width) {
  const count = data.slices / width;
  const rows = series.length + 1;
  const sums = new Float64Array(groups.length * rows * count);
  const rowOfValue = new Uint8Array(dimensions[state.grouping].values.length).fill(series.length);
  const starts = new Int32Array(allCells.length).fill(-1);
  const values = columns[state.grouping];

  for (const [row, value] of series.entries()) rowOfValue[value] = row;
  for (const [lane, cells] of groups.entries())
    for (const cell of cells) starts[cell] = (lane * rows + rowOfValue[values[cell]]) * count;
  for (const { cells, firsts, lengths, amounts } of times)
    for (let i = 0; i < cells.length; i++) {
      const start = starts[cells[i]];
      for (let slice = firsts[i]; start >= 0 && slice < firsts[i] + lengths[i]; slice++)
        sums[start + Math.floor(slice / width)] += amounts[i] / lengths[i];
    }
  return groups.map((_, lane) =>
    Array.from({ length: rows }, (_, row) =>
      sums.subarray((lane * rows + row) * count, (lane * rows + row + 1) * count),
    ),
  );
}

/** @param {Lane} lane */
const tallest = (lane) =>
  Math.max(1e-9, ...lane[0].map((_, x) => lane.reduce((all, row) => all + row[x], 0)));

/** @type {(lane: Lane, series: number[], top: number, kind: string) => SVGElement} */
function stack(lane, series, top, kind) {
  const sums = lane[0].map(() => 0);
  /** @param {number} x */
  const edge = (x) => Math.round(100 - (100 * sums[x]) / top);
  const bands = lane.map((row, i) => {
    let upper = "";
    let lower = "";
    // Along the top of the band, and back along its bottom.
    for (let x = 0; x < row.length; x++) {
      lower = `V${edge(x)}h-1${lower}`;
      sums[x] += row[x];
      upper += `V${edge(x)}h1`;
    }
    const outline = row.some((amount) => amount) ? `M0 100${upper}${lower}z` : "";
    const isOther = i === series.length;
    const colour = series[i] ? colourOf(state.grouping, series[i]) : "var(--no-ink)";
    const click = () => isOther || toggle(state.grouping, series[i]);
    return svg(
      "path",
      { class: "band", d: outline, style: `fill:${colour}`, click },
      svg("title", {}, isOther ? "others" : nameOf(state.grouping, series[i])),
    );
  });
  return svg(
    "svg",
    { class: kind, viewBox: `0 0 ${sums.length} 100`, preserveAspectRatio: "none" },
    bands,
  );
}

function phaseLane() {
  const boxes = data.phaseEnds.slice(0, MOST_PHASES).map((end, i) => {
    const from = sliceAt(data.phaseEnds[i - 1]?.time ?? 0);
    const value = valueNamed(PHASE, end.name);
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

/** @type {(cells: number[], series: number[]) => Node[]} */
function heapLane(cells, series) {
  if (!liveBytes.cells.length) return [];

  const [lane] = tally([liveBytes], [cells], series, 4);
  for (const row of lane) for (let x = 1; x < row.length; x++) row[x] += row[x - 1];
  return [
    html(
      "span",
      { class: "label" },
      "live heap",
      html("br"),
      `to ~${size(Math.round(tallest(lane)))}`,
    ),
    stack(lane, series, tallest(lane), "all heap"),
  ];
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

/** @type {Map<import("page/profile.js").Metric, [number, import("page/model.js").Sum][]>} */
const busyThreads = new Map();
const title = heading("Activity", rangeFields);

export function drawTimeline() {
  const metric = [weight(), ...metrics].find(({ times }) => times.length);
  if (!metric) return [];

  /** @type {(cells: number[], column: number, amounts?: Float64Array) => [number, import("page/model.js").Sum][]} */
  const ranked = (cells, column, amounts = metric.after) =>
    [...sumBy(having(cells, amounts), column, amounts)].filter(([, total]) => total.cost);
  const cells = selectedCells();
  const timed = having(cells, metric.after);
  const series = ranked(
    cells,
    state.grouping,
    liveBytes.cells.length && weight().unit === "bytes" ? weight().after : metric.after,
  )
    .slice(0, MOST_SERIES)
    .map(([value]) => value);
  // Lanes do not come and go with the selection, which would move the page.
  const busy = busyThreads.get(metric) ?? ranked(allCells, THREAD);
  busyThreads.set(metric, busy);
  const allThreads = busy.length > 1 ? busy : [];
  const threads = allThreads
    .filter(([, { cost }], i) => i < MOST_THREADS && cost >= allThreads[0][1].cost / 100)
    .map(([thread]) => thread);
  // A column needs several samples for its colours to mean anything.
  const points = metric.times.reduce((all, times) => all + times.cells.length, 0);
  const width = [4, 5, 8, 10, 20].find((slices) => (points * slices) / data.slices >= 8) ?? 25;
  const [total] = tally(metric.times, [timed], series, width);
  const ofThreads = groupBy(timed, THREAD);
  const lanes = tally(
    metric.times,
    threads.map((thread) => ofThreads.get(thread) ?? []),
    series,
    width,
  );
  const top = Math.max(...lanes.map(tallest));
  const ticks = [0, 1, 2, 3, 4, 5].map((i) =>
    html("span", {}, time(timeOf((i * data.slices) / 5))),
  );
  const words = [
    "Drag to select a time.",
    allThreads.length > threads.length &&
      `The table has ${number(allThreads.length - threads.length)} more threads.`,
    instructions && "Counters have no times, so a range leaves instructions out.",
  ];

  showRangeInFields();
  return [
    title,
    roving(
      html(
        "div",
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
    html("div", { class: "lanes" }, phaseLane()),
    roving(
      html(
        "div",
        { class: "lanes" },
        html("span", { class: "label" }, metric.title),
        stack(total, series, tallest(total), "all"),
        threads.flatMap((thread, i) => [
          html(
            "span",
            { class: "label", title: dimensions[THREAD].values[thread].note },
            valueButton(THREAD, thread, `thread ${nameOf(THREAD, thread)}`),
          ),
          stack(lanes[i], series, top, "thread"),
        ]),
        heapLane(cells, series),
        overlay(),
      ),
    ),
    html("div", { class: "ticks" }, ticks),
    remark(words.filter((each) => each).join(" ")),
  ];
}
