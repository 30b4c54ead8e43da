// The selection by one dimension, as a table to sort and filter.
import { changeColourOf, colourOf } from "page/colours.js";
import { findColumns, findRows } from "page/columns.js";
import { choice, heading, html, remark, roving, swatch, toggler } from "page/dom.js";
import { number } from "page/figures.js";
import { asksForFoldedThreads, weight } from "page/model.js";
import {
  BLOCK,
  CODE,
  data,
  dimensions,
  FUNCTION,
  instructions,
  isDiff,
  nameOf,
  RANK,
  shortNameOf,
} from "page/profile.js";
import { fill, holdingStill } from "page/redraw.js";
import { goToCode } from "page/selection.js";
import { change, state, toggle } from "page/state.js";

const MOST_ROWS = 100;

/** @typedef {import("page/columns.js").Row} Row */
/** @typedef {import("page/columns.js").Column} Column */

/** Without a title, the first column sorts. */
const order = { title: "", sign: 1 };
const filter = { text: "", grouping: -1 };

/** @type {(title: string, kind: string, isSorted: boolean, sort: () => void) => HTMLElement} */
function header(title, kind, isSorted, sort) {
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

/**
 * Leads from a tag to what is inside it, and from code to its listing.
 * @param {number} value
 */
function onward(value) {
  const { grouping } = state;
  const isCode = CODE.includes(grouping);
  const next = grouping < FUNCTION ? grouping + 1 : FUNCTION;
  /** @param {Event} event */
  const click = (event) => {
    event.stopPropagation();
    change({
      selected: new Map(state.selected).set(grouping, value),
      ...(isCode ? { subject: 0 } : { grouping: next }),
    });
    if (isCode) goToCode();
  };
  const title = isCode ? "Show its code" : `Select it, and go by ${dimensions[next].name}`;

  return html("button", { class: "onward", tabindex: -1, title, click }, isCode ? "↓" : "›");
}

/** @type {(row: Row, columns: Column[], whole: number) => HTMLElement} */
function tableRow(row, columns, whole) {
  const { grouping } = state;
  const colour = isDiff ? changeColourOf(row) : colourOf(grouping, row.value);
  const part = (columns[0].of(row) ?? 0) / (whole || 1);
  const isSubject = grouping === FUNCTION && row.value > 0 && row.value === state.subject;

  return html(
    "tr",
    {
      ...choice(`${grouping} ${row.value}`, state.selected.get(grouping) === row.value, () =>
        toggle(grouping, row.value),
      ),
      class: isSubject && "hottest",
      style: `--share:${100 * part}%;--bar:${colour}`,
    },
    columns.map(({ title, of, show }) => {
      const value = of(row);
      return html(
        "td",
        { class: "number", "data-column": title },
        value !== undefined && show(value, row),
      );
    }),
    html(
      "td",
      { class: "text", title: nameOf(grouping, row.value) },
      onward(row.value),
      swatch(colourOf(grouping, row.value)),
      html("span", { class: "name" }, shortNameOf(grouping, row.value)),
      row.note && html("small", {}, row.note),
    ),
  );
}

/** @type {(rows: Row[], column?: Column) => Row[]} By name if there is no column. */
function sorted(rows, column) {
  const wanted = filter.text.toLowerCase();
  const collator = new Intl.Collator("en", { numeric: true });

  return rows
    .filter(
      (row) => !wanted || `${row.name ?? ""} ${row.note ?? ""}`.toLowerCase().includes(wanted),
    )
    .map((row) => ({ row, key: column?.of(row) ?? -Number.MAX_VALUE }))
    .sort(
      (a, b) =>
        order.sign *
        (column ? b.key - a.key : collator.compare(a.row.name ?? "", b.row.name ?? "")),
    )
    .map(({ row }) => row);
}

/** @type {(holder: HTMLElement, rows: Row[]) => void} */
function fillTable(holder, rows) {
  const cost = rows.reduce((all, row) => all + row.cost, 0);
  const columns = findColumns(rows, cost);
  const by =
    order.title === "name"
      ? undefined
      : (columns.find(({ title }) => title === order.title) ?? columns[0]);
  const found = columns.length ? sorted(rows, by) : [];
  const whole =
    isDiff || weight().hasOverlaps
      ? rows.reduce((most, row) => Math.max(most, columns[0]?.of(row) ?? 0), 0)
      : cost;
  const again = () => holdingStill([holder], () => fillTable(holder, rows));
  const headers = [
    ...columns.map((column) => header(column.title, "number", column === by, again)),
    header("name", "text", !by, again),
  ];

  holder.dataset.scroll = `table ${state.grouping} ${order.title} ${order.sign} ${filter.text}`;
  fill(holder, [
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
      remark(`Filter to find the other ${number(found.length - MOST_ROWS)}.`),
    !found.length && remark("Nothing matches."),
  ]);
}

export function drawTable() {
  const rows = findRows();
  const holder = html("div", { class: "scrolled rows" });
  const tabs = dimensions.map(
    ({ name, kind, values }, grouping) =>
      kind !== "plan" &&
      !(isDiff && grouping === BLOCK) &&
      (values.length > (grouping === RANK ? 2 : 1) || grouping === state.grouping) &&
      toggler(`by ${grouping}`, grouping === state.grouping, () => change({ grouping }), name),
  );
  /** @param {{target: HTMLInputElement}} event */
  const input = ({ target }) => {
    filter.text = target.value;
    fillTable(holder, rows);
  };

  // A filter is for the names of one dimension.
  if (filter.grouping !== state.grouping)
    Object.assign(filter, { text: "", grouping: state.grouping });
  fillTable(holder, rows);
  return [
    heading(
      "By",
      html("span", { class: "switch" }, tabs),
      html("input", {
        type: "search",
        placeholder: "Filter",
        "aria-label": "Filter",
        "data-key": "filter",
        value: filter.text,
        input,
      }),
    ),
    holder,
    Boolean(instructions && !data.followsTags) &&
      [state.grouping, ...state.selected.keys()].some((at) => at < FUNCTION) &&
      remark("In this recording, a tag's instructions are only those written or inlined in it."),
    asksForFoldedThreads() &&
      remark("With so many threads, their instructions are left to 'tagprof report --by thread'."),
  ];
}
