// One compiled function of the selection: its source beside its instructions and its flow graph.
import { choice, heading, html, remark, roving, swatch } from "page/dom.js";
import { chance, count, rounds, share, time } from "page/figures.js";
import { drawFlowGraph } from "page/flow-graph.js";
import {
  ADDRESS,
  allCells,
  BLOCK,
  change,
  colourOf,
  data,
  dimensions,
  FUNCTION,
  inSamples,
  LINE,
  LISTING,
  nameOf,
  selectedCells,
  state,
  sum,
  sumAllTime,
  sumBy,
  toggle,
  valueIn,
} from "page/model.js";
import { inSelection, runsFollowSelection } from "page/runs.js";

const USUAL_INSTRUCTIONS = 500;
/** Code without blocks is folded in pieces of so many instructions. */
const PIECE = 16;
const CONTEXT_LINES = 3;
const MOST_CHOICES = 100;

const sources = new Map(data.sources.map(([file, lines]) => [file, new Map(lines)]));
const wish = { listing: -1, unfolded: -1 };

/**
 * A column's costs in the selection, and its samples in as much of the recording as the runs are of.
 * @typedef {{cost: (value: number) => number, samples: (value: number) => number, whole: number, hottest: number}} Heat
 * @type {(number: number, cells: number[], column: number, add?: typeof sum) => Heat}
 */
function heatOf(number, cells, column, add = sum) {
  const selected = sumBy(cells, column, add);
  /** @param {number} cell */
  const isListed = (cell) => valueIn(cell, LISTING) === number;
  const all = sumBy(
    runsFollowSelection(/** @type {Listing} */ (data.listings[number]))
      ? selectedCells(FUNCTION, LINE, BLOCK).filter(isListed)
      : allCells.filter(isListed),
    column,
    sumAllTime,
  );
  return {
    cost: (value) => selected.get(value)?.cost ?? 0,
    samples: (value) => all.get(value)?.samples ?? 0,
    whole: add(cells).cost,
    hottest: state.selected.get(column) ?? [...selected.keys()].find((value) => value) ?? -1,
  };
}

/** @type {(heat: Heat, value: number, runs: number) => HTMLElement[]} */
function costCells(heat, value, runs) {
  const spent = heat.samples(value) * data.sampleTime;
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
      { class: "scrolled" },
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
                toggle(LINE, value),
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
            toggle(LINE, values[LINE]),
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
    .slice(0, MOST_CHOICES)
    .map(([number, total]) =>
      html(
        "option",
        { value: number, selected: number === chosen },
        `${share(total.cost, whole)} ${data.listings[number]?.symbol ?? "(no symbol)"}`,
      ),
    );
  /** @param {{target: HTMLSelectElement}} event */
  const changed = ({ target }) => {
    wish.listing = Number(target.value);
    change({});
  };
  return html(
    "select",
    { "aria-label": "Compiled function", "data-key": "listing", change: changed },
    options,
  );
}

export function drawCode() {
  const functions = sumBy(selectedCells(), LISTING);
  const number = functions.has(wish.listing)
    ? wish.listing
    : ([...functions.keys()].find((each) => each) ?? 0);
  const whole = data.listings[number];
  const listing = whole && inSelection(whole);

  // A choice lasts until the selection changes.
  wish.listing = -1;
  if (!listing || listing.absence)
    return [
      heading("Code", functions.size > 0 && functionChoice(functions, number)),
      remark(
        `There is no code to show: ${listing?.absence ?? "none of the selection has a symbol"}.`,
      ),
    ];

  const cells = selectedCells(LINE, BLOCK).filter((cell) => valueIn(cell, LISTING) === number);
  const blocks = heatOf(number, cells, BLOCK);
  const addresses = heatOf(number, cells, ADDRESS, (group) => inSamples(sum(group)));
  const shown =
    wish.unfolded === number ? listing.instructions : hotInstructions(listing, blocks, addresses);
  const unfold = () => {
    Object.assign(wish, { listing: number, unfolded: number });
    change({});
  };

  return [
    heading(
      "Code",
      functionChoice(functions, number),
      shown.length < listing.instructions.length &&
        html("button", { click: unfold }, `Show all ${listing.instructions.length} instructions`),
      remark(
        `Shares are of this function in the selection; runs and time per run are of ${runsFollowSelection(listing) ? "the selection too" : "the whole recording"}. A sample lands just after the slow instruction.`,
      ),
    ),
    html(
      "div",
      { class: "panes" },
      sourcePane(listing, shown, heatOf(number, cells, LINE)),
      assemblyPane(listing, shown, addresses),
      drawFlowGraph(listing, blocks.cost, blocks.whole),
    ),
  ];
}

/** Scrolls each pane to its hottest part, or to where the focus is. */
export function revealHottest() {
  for (const scrolled of document.querySelectorAll("#code .scrolled")) {
    const target = (
      scrolled.querySelector(":focus") ?? scrolled.querySelector(".hottest")
    )?.getBoundingClientRect();
    const frame = scrolled.getBoundingClientRect();
    const isGraph = scrolled.classList.contains("flow");
    if (target)
      scrolled.scrollBy(
        isGraph ? target.left + target.width / 2 - frame.left - frame.width / 2 : 0,
        target.top - frame.top - frame.height / 2,
      );
  }
}
