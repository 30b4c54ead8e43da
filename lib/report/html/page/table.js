// The selection by one dimension, sortable and searchable. Choosing a row goes one level down.
import { choice, heading, html, redraw, remark, roving, swatch } from "page/dom.js";
import { count, number, share, time } from "page/figures.js";
import {
  asksForFoldedThreads,
  BLOCK,
  change,
  colourOf,
  data,
  dimensions,
  FUNCTION,
  hasInstructions,
  hasSamples,
  imbalanceOf,
  nameOf,
  PHASE,
  RANK,
  selectedCells,
  shortNameOf,
  state,
  sum,
  sumBy,
  THREAD,
  toggle,
} from "page/model.js";
import { countsInSelection } from "page/runs.js";

const MOST_ROWS = 200;

/** @typedef {Value & import("page/model.js").Sum & {value: number, imbalance?: number}} Row */
/** @typedef {{title: string, of: (row: Row) => number | undefined, show: (value: number) => string}} Column */

const order = { title: "share", sign: 1 };
let search = "";

/** A value's own count and wall time are of the whole recording. */
const isWhole = () =>
  !state.range && [...state.selected.keys()].every((at) => at === state.grouping);

/** @returns {Row[]} */
function findRows() {
  const { values } = dimensions[state.grouping];
  const sums = sumBy(selectedCells(state.grouping), state.grouping);
  const counts = countsInSelection(state.grouping);

  for (const [value, { wall }] of values.entries())
    if (wall && isWhole() && !sums.has(value)) sums.set(value, sum([]));
  return [...sums].map(([value, total]) => ({
    ...values[value],
    ...total,
    value,
    count: isWhole() ? values[value].count : counts.get(value),
    imbalance: imbalanceOf(total),
  }));
}

/** @type {(rows: Row[], whole: number) => Column[]} */
function findColumns(rows, whole) {
  const counted =
    state.grouping === FUNCTION ? "calls" : state.grouping < FUNCTION ? "entries" : "runs";
  /** @type {[boolean, Column][]} */
  const columns = [
    [true, { title: "share", of: (row) => row.cost, show: (cost) => share(cost, whole) }],
    [
      hasSamples && !(data.measure && data.sampleTime),
      { title: data.measure ?? "samples", of: (row) => row.samples, show: number },
    ],
    [
      hasSamples && data.sampleTime > 0,
      { title: "time", of: (row) => row.samples * data.sampleTime || undefined, show: time },
    ],
    [isWhole(), { title: "wall time", of: (row) => row.wall, show: time }],
    [hasInstructions(), { title: "instructions", of: (row) => row.instructions, show: count }],
    [true, { title: counted, of: (row) => row.count, show: count }],
    [
      state.grouping !== RANK && state.grouping !== THREAD,
      { title: "imbalance", of: (row) => row.imbalance, show: (part) => share(part, 1) },
    ],
  ];
  return columns
    .filter(([isWanted, { of }]) => isWanted && rows.some((row) => of(row) !== undefined))
    .map(([, column]) => column);
}

/** @type {(title: string, kind: string, sort: () => void) => HTMLElement} */
function header(title, kind, sort) {
  const isSorted = order.title === title;
  const click = () => {
    Object.assign(order, { title, sign: isSorted ? -order.sign : 1 });
    sort();
  };
  const direction = order.sign > 0 === (kind === "number") ? "descending" : "ascending";
  return html(
    "th",
    { class: kind, "aria-sort": isSorted ? direction : undefined },
    html("button", { class: "sort", "data-key": `sort ${title}`, click }, title),
  );
}

/** @type {(row: Row, columns: Column[], whole: number) => HTMLElement} */
function tableRow(row, columns, whole) {
  const { grouping } = state;
  const isSelected = state.selected.get(grouping) === row.value;
  const next = isSelected || grouping >= BLOCK ? grouping : grouping + 1;
  const name = shortNameOf(grouping, row.value);

  return html(
    "tr",
    {
      ...choice(`${grouping} ${row.value}`, isSelected, () =>
        toggle(grouping, row.value, { grouping: next }),
      ),
      style: `--share:${(100 * row.cost) / (whole || 1)}%;--bar:${colourOf(grouping, row.value)}`,
    },
    columns.map(({ of, show }) => {
      const value = of(row);
      return html("td", { class: "number" }, value !== undefined && show(value));
    }),
    html(
      "td",
      { class: "text", title: nameOf(grouping, row.value) },
      swatch(colourOf(grouping, row.value)),
      name,
      row.note && html("small", {}, row.note),
    ),
  );
}

/** @type {(holder: HTMLElement, rows: Row[]) => void} */
function fill(holder, rows) {
  const whole = rows.reduce((cost, row) => cost + row.cost, 0);
  const columns = findColumns(rows, whole);
  const sorted =
    order.title === "name"
      ? null
      : (columns.find(({ title }) => title === order.title) ?? columns[0]);
  const found = rows
    .filter((row) =>
      `${row.name ?? ""} ${row.note ?? ""}`.toLowerCase().includes(search.toLowerCase()),
    )
    .sort(
      (a, b) =>
        order.sign *
        (sorted
          ? (sorted.of(b) ?? -1) - (sorted.of(a) ?? -1)
          : (a.name ?? "").localeCompare(b.name ?? "", "en", { numeric: true })),
    );
  const again = () => fill(holder, rows);
  const headers = [
    ...columns.map(({ title }) => header(title, "number", again)),
    header("name", "text", again),
  ];

  redraw(holder, [
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, headers)),
      roving(
        html(
          "tbody",
          {},
          found.slice(0, MOST_ROWS).map((row) => tableRow(row, columns, whole)),
        ),
      ),
    ),
    found.length > MOST_ROWS &&
      remark(`Search to find the other ${number(found.length - MOST_ROWS)}.`),
    !found.length && remark("Nothing matches."),
  ]);
}

let searched = -1;

export function drawTable() {
  const rows = findRows();
  const holder = html("div", { class: "scrolled" });
  const tabs = dimensions.slice(0, PHASE + 1).map(
    ({ name, values }, grouping) =>
      (values.length > (grouping === RANK ? 2 : 1) || grouping === state.grouping) &&
      html(
        "button",
        {
          "data-key": `by ${grouping}`,
          "aria-pressed": grouping === state.grouping,
          click: () => change({ grouping }),
        },
        name,
      ),
  );
  /** @param {{target: HTMLInputElement}} event */
  const input = ({ target }) => {
    search = target.value;
    fill(holder, rows);
  };

  // A search is for the names of one dimension.
  if (searched !== state.grouping) search = "";
  searched = state.grouping;
  fill(holder, rows);
  return [
    heading(
      "By",
      html("span", { class: "switch" }, tabs),
      html("input", {
        type: "search",
        placeholder: "Search",
        "aria-label": "Search",
        "data-key": "search",
        value: search,
        input,
      }),
    ),
    holder,
    asksForFoldedThreads() &&
      remark("With so many threads, their instructions are left to 'tagprof report --by thread'."),
    hasInstructions() &&
      [state.grouping, ...state.selected.keys()].some((at) => at < FUNCTION) &&
      remark(
        "A tag's samples include its callees'. Its instructions are only those written or inlined in it.",
      ),
  ];
}
