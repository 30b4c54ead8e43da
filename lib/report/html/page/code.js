// One compiled function of the selection: its source beside its instructions and its flow graph.

import { colourOf } from "page/colours.js";
import { choice, heading, html, remark, roving, swatch } from "page/dom.js";
import { chance, count, rounds, share, time } from "page/figures.js";
import { drawFlowGraph } from "page/flow-graph.js";
import {
  added,
  amountsOf,
  cellsWith,
  groupBy,
  selectedCells,
  sum,
  sumBy,
  weight,
} from "page/model.js";
import {
  ADDRESS,
  allCells,
  BLOCK,
  CODE,
  data,
  dimensions,
  FUNCTION,
  hasCode,
  LINE,
  LISTING,
  nameOf,
  samples,
} from "page/profile.js";
import { inSelection, runsFollowSelection } from "page/runs.js";
import { change, selectionWithout, state } from "page/state.js";

const USUAL_INSTRUCTIONS = 250;
/** Code without blocks is folded in pieces of so many instructions. */
const PIECE = 16;
const LONGEST_INSTRUCTION = 15;
const CONTEXT_LINES = 3;
const MOST_CHOICES = 100;

const sources = new Map(data.sources.map(([file, lines]) => [file, new Map(lines)]));
/** The listing whose cold instructions are shown too. */
let unfolded = 0;

/**
 * Selects a line or a block in place of any other code, or lets go of it. Code stays where it is.
 * @type {(dimension: number, value: number) => void}
 */
function choose(dimension, value) {
  const selected = selectionWithout(CODE);
  if (state.selected.get(dimension) !== value) selected.set(dimension, value);
  change({ selected, listing: state.listing });
}

/**
 * A column's costs in the selection, and its samples in as much of the recording as the runs are of.
 * @typedef {{cost: (value: number) => number, samples: (value: number) => number, whole: number, hottest: number}} Heat
 * @type {(cells: number[], counted: number[], column: number, amounts?: Float64Array) => Heat}
 */
function heatOf(cells, counted, column, amounts) {
  const selected = sumBy(cells, column, amounts);
  const all = groupBy(counted, column);
  return {
    cost: (value) => selected.get(value)?.cost ?? 0,
    samples: (value) => added(all.get(value) ?? [], samples?.after),
    whole: sum(cells, amounts).cost,
    hottest: state.selected.get(column) ?? [...selected.keys()].find((value) => value) ?? -1,
  };
}

/**
 * The same for instructions. A wait or an allocation is at an address inside one.
 * @type {(listing: Listing, cells: number[], counted: number[]) => Heat}
 */
function heatOfInstructions(listing, cells, counted) {
  // Instructions are counted by the block, and not by their addresses.
  const metric = weight().kind === "instructions" ? samples : weight();
  const amounts = metric ? amountsOf(metric) : new Float64Array(allCells.length);
  const heat = heatOf(cells, counted, ADDRESS, amounts);
  const starts = listing.instructions.map(([address]) => address);
  const lengths = new Map(starts.map((start, i) => [start, (starts[i + 1] ?? start + 1) - start]));

  /** @param {number} start */
  const cost = (start) => {
    let all = heat.cost(start);
    for (let i = 1; i < Math.min(LONGEST_INSTRUCTION, lengths.get(start) ?? 0); i++)
      all += heat.cost(start + i);
    return all;
  };
  return { ...heat, cost };
}

/** @type {(heat: Heat, value: number, runs: number) => HTMLElement[]} */
function costCells(heat, value, runs) {
  const spent = heat.samples(value) * (samples?.sampleTime ?? 0);
  const part = heat.cost(value) / heat.whole || 0;
  return [
    html(
      "td",
      { class: "number heat", style: `--heat:${Math.round(100 * Math.sqrt(part))}%` },
      part > 0 && share(part, 1),
    ),
    html("td", { class: "number" }, count(runs)),
    html("td", { class: "number" }, spent > 0 && runs > 0 && time(spent / runs)),
  ];
}

/** @type {(title: string, last: string, rows: HTMLElement[]) => HTMLElement} */
function pane(title, last, rows) {
  const headers = ["share", "runs", "time/run", last].map((name) =>
    html("th", { class: "number" }, name),
  );
  return html(
    "div",
    { class: "pane" },
    html("h3", {}, title),
    html(
      "div",
      { class: "scrolled", "data-scroll": `${title} ${state.listing}` },
      html(
        "table",
        { class: "listing" },
        html("thead", {}, html("tr", {}, headers, html("th"))),
        roving(html("tbody", {}, rows)),
      ),
    ),
  );
}

/** @param {import("page/dom.js").Child[]} content */
const divider = (...content) =>
  html("tr", { class: "divider" }, html("td", { colspan: 5 }, ...content));

/** @param {number[]} values */
const tagMarks = (values) =>
  values
    .slice(0, FUNCTION)
    .map(
      (value, level) =>
        value > 0 &&
        html(
          "span",
          { title: `${dimensions[level].name}: ${nameOf(level, value)}` },
          swatch(colourOf(level, value)),
        ),
    );

/**
 * A line runs as often as its busiest block, in each inlined copy of it.
 * @param {Listing} listing
 */
function runsOfLines(listing) {
  /** @type {Map<number, Map<number, number>>} */
  const lines = new Map();
  for (const [, , , copy, runs, , , values] of listing.instructions) {
    const copies = lines.get(values[LINE]) ?? new Map();
    if (runs >= 0) lines.set(values[LINE], copies.set(copy, Math.max(runs, copies.get(copy) ?? 0)));
  }
  return new Map(
    [...lines].map(([line, copies]) => [line, [...copies.values()].reduce((a, b) => a + b)]),
  );
}

/** @type {(listing: Listing, shown: Instruction[], heat: Heat) => HTMLElement} */
function sourcePane(listing, shown, heat) {
  const runs = runsOfLines(listing);
  const marks = new Map(
    listing.instructions.map((instruction) => [instruction[7][LINE], instruction[7]]),
  );
  /** @type {Map<string, Map<number, number>>} Each file's lines, and their values. */
  const files = new Map();
  const valueOfLine = new Map([...marks.keys()].map((value) => [nameOf(LINE, value), value]));

  for (const value of [...new Set(shown.map((each) => each[7][LINE]))].sort(
    (a, b) => heat.cost(b) - heat.cost(a),
  )) {
    const [, file, line] = dimensions[LINE].values[value].name?.match(/^(.*):(\d+)$/s) ?? [];
    if (!file) continue;
    const lines = files.get(file) ?? new Map();
    for (let near = Number(line) - CONTEXT_LINES; near <= Number(line) + CONTEXT_LINES; near++)
      if (near === Number(line) || sources.get(file)?.has(near))
        lines.set(near, valueOfLine.get(`${file}:${near}`) ?? -1);
    files.set(file, lines);
  }

  const rows = [...files].flatMap(([file, lines]) => [
    divider(
      file,
      !sources.get(file)?.size &&
        html(
          "em",
          {},
          " is missing, has changed or is over 256 MB; --source-map finds a moved file",
        ),
    ),
    ...[...lines]
      .sort(([a], [b]) => a - b)
      .map(([line, value], i) =>
        html(
          "tr",
          {
            ...(value > 0 &&
              choice(`line ${value}`, state.selected.get(LINE) === value, () =>
                choose(LINE, value),
              )),
            class: `${value > 0 && value === heat.hottest ? "hottest" : ""} ${value > 0 ? "" : "faint"} ${i && !lines.has(line - 1) ? "after-gap" : ""}`,
          },
          costCells(heat, value, runs.get(value) ?? -1),
          html("td", { class: "number faint" }, String(line)),
          html(
            "td",
            { class: "code" },
            html("span", { class: "marks" }, tagMarks(marks.get(value) ?? [])),
            sources.get(file)?.get(line),
          ),
        ),
      ),
  ]);
  return pane(
    "Source",
    "line",
    rows.length
      ? rows
      : [divider("This code has no lines: it was built without the plugin, and without -g.")],
  );
}

/**
 * Of a long function, the instructions in the hottest blocks.
 * @type {(listing: Listing, blocks: Heat, addresses: Heat) => Instruction[]}
 */
function hotInstructions(listing, blocks, addresses) {
  /** @type {Map<number, {instructions: Instruction[], heat: number}>} */
  const pieces = new Map();
  for (const [i, instruction] of listing.instructions.entries()) {
    const [address, , block, , runs, , , values] = instruction;
    const key = block >= 0 ? block : -1 - Math.floor(i / PIECE);
    const piece = pieces.get(key) ?? {
      instructions: [],
      heat: block >= 0 ? blocks.cost(values[BLOCK]) : 0,
    };
    const isChosen = [LINE, BLOCK].some((column) => state.selected.get(column) === values[column]);
    piece.instructions.push(instruction);
    piece.heat += isChosen
      ? Number.MAX_SAFE_INTEGER
      : addresses.cost(address) + (runs > 0 ? 1e-3 : 0);
    pieces.set(key, piece);
  }

  const kept = new Set();
  for (const { instructions } of [...pieces.values()].sort((a, b) => b.heat - a.heat))
    if (kept.size < USUAL_INSTRUCTIONS)
      for (const instruction of instructions) kept.add(instruction);
  return listing.instructions.filter((instruction) => kept.has(instruction));
}

/** @type {(listing: Listing, shown: Instruction[], heat: Heat) => HTMLElement} */
function assemblyPane(listing, shown, heat) {
  const indexOf = new Map(listing.instructions.map((instruction, i) => [instruction, i]));
  const wanted = [LINE, BLOCK].filter((column) => state.selected.has(column));
  /** @param {Instruction} instruction */
  const isSelected = (instruction) =>
    wanted.every((column) => state.selected.get(column) === instruction[7][column]);
  const [hottest] = shown
    .filter(isSelected)
    .sort((a, b) => heat.cost(b[0]) - heat.cost(a[0]) || b[4] - a[4]);

  const rows = shown.flatMap((instruction, i) => {
    const [address, text, block, , runs, taken, isAdded, values] = instruction;
    const skipped = (indexOf.get(instruction) ?? 0) - (indexOf.get(shown[i - 1]) ?? -1) - 1;
    const trips = listing.blocks[block]?.[2];
    const row = html(
      "tr",
      {
        ...(values[LINE] > 0 &&
          choice(`at ${address}`, wanted.length > 0 && isSelected(instruction), () =>
            choose(LINE, values[LINE]),
          )),
        class: `${instruction === hottest ? "hottest" : ""} ${isAdded || runs === 0 ? "faint" : ""}`,
        title: values[LINE] > 0 && nameOf(LINE, values[LINE]),
      },
      costCells(heat, address, runs),
      html("td", { class: "number faint" }, address.toString(16)),
      html(
        "td",
        { class: "code" },
        html("span", { class: "marks" }, tagMarks(values)),
        text,
        isAdded && html("small", {}, "tagprof's"),
        taken >= 0 && html("em", {}, `  taken ${chance(taken)}`),
      ),
    );
    return [
      ...(skipped ? [divider(`… ${skipped} instructions`)] : []),
      ...(block >= 0 && block !== shown[i - 1]?.[2]
        ? [
            divider(
              `block ${block}`,
              trips > 0 && html("em", {}, `  a loop of ${rounds(trips)} rounds`),
            ),
          ]
        : []),
      row,
    ];
  });
  return pane("Instructions", "address", rows);
}

/** @type {(functions: Map<number, import("page/model.js").Sum>, chosen: number) => HTMLElement} */
function functionChoice(functions, chosen) {
  const whole = [...functions.values()].reduce((cost, total) => cost + total.cost, 0);
  const options = [...functions]
    .filter(([number], i) => i < MOST_CHOICES || number === chosen)
    .map(([number, total]) =>
      html(
        "option",
        { value: number, selected: number === chosen },
        `${share(total.cost, whole)} ${data.listings[number]?.symbol ?? "(no symbol)"}`,
      ),
    );
  /** @param {{target: HTMLSelectElement}} event */
  const changed = ({ target }) => {
    change({ listing: Number(target.value) });
  };
  return html(
    "select",
    { "aria-label": "Compiled function", "data-key": "listing", change: changed },
    options,
  );
}

/**
 * The one that is shown already, or else the costliest that has the function or the code that was
 * chosen.
 * @param {Map<number, import("page/model.js").Sum>} functions
 */
function chooseListing(functions) {
  if (functions.has(state.listing) && state.listing) return state.listing;

  const ofSubject = state.subject ? cellsWith(selectedCells(...CODE), FUNCTION, state.subject) : [];
  for (const cells of [ofSubject, selectedCells()]) {
    const found = [...sumBy(cells, LISTING).keys()].find((number) => number);
    if (found) return found;
  }
  return [...functions.keys()].find((number) => number) ?? 0;
}

export function drawCode() {
  if (!hasCode) return [];

  const functions = sumBy(selectedCells(...CODE), LISTING);
  const number = chooseListing(functions);
  const whole = data.listings[number];
  const listing = whole && inSelection(whole);

  state.listing = number;
  if (!listing || listing.absence)
    return [
      heading("Code", functions.size > 0 && functionChoice(functions, number)),
      remark(
        `There is no code to show: ${listing?.absence ?? "none of the selection has a symbol"}.`,
      ),
    ];

  const cells = functions.get(number)?.cells ?? [];
  const counted = runsFollowSelection(listing) ? cells : cellsWith(allCells, LISTING, number);
  const blocks = heatOf(cells, counted, BLOCK);
  const addresses = heatOfInstructions(listing, cells, counted);
  const shown =
    unfolded === number ? listing.instructions : hotInstructions(listing, blocks, addresses);
  const unfold = () => {
    unfolded = number;
    change({});
  };

  return [
    heading(
      "Code",
      functionChoice(functions, number),
      shown.length < listing.instructions.length &&
        html("button", { click: unfold }, `Show all ${listing.instructions.length} instructions`),
    ),
    html(
      "div",
      { class: "panes" },
      sourcePane(listing, shown, heatOf(cells, counted, LINE)),
      assemblyPane(listing, shown, addresses),
      drawFlowGraph(listing, blocks.cost, blocks.whole, (value) => choose(BLOCK, value)),
    ),
    remark(
      `Shares are of this function in the selection; runs and time per run are of ${runsFollowSelection(listing) ? "the selection too" : "the whole recording"}. A sample lands just after the slow instruction.`,
    ),
  ];
}
