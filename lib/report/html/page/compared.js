// One function's source on a page of differences, with each line's cost before and after.
import { changeColourOf } from "page/colours.js";
import { heading, html, remark } from "page/dom.js";
import { amount, difference } from "page/figures.js";
import { cellsWith, selectedCells, sumBy, weighty } from "page/model.js";
import { CODE, data, FUNCTION, LINE, nameOf, shortNameOf } from "page/profile.js";
import { state } from "page/state.js";

const CONTEXT_LINES = 3;
const MOST_LINES = 1500;

/** @typedef {{file: string, line: number, text?: string, cost: number}} Line */

/**
 * The lines that have a cost on one side, and those around them.
 * @type {(sums: Map<number, import("page/model.js").Sum>, side: "before" | "cost", sources?: Sources) => Line[]}
 */
function linesOf(sums, side, sources = []) {
  const texts = new Map(sources.map(([file, lines]) => [file, new Map(lines)]));
  /** @type {Map<string, Line>} */
  const lines = new Map();

  for (const [value, total] of sums) {
    const [, file, digits] = nameOf(LINE, value).match(/^(.*):(\d+)$/s) ?? [];
    const own = Number(digits);
    if (!file || !total[side] || lines.size > MOST_LINES) continue;

    for (let line = own - CONTEXT_LINES; line <= own + CONTEXT_LINES; line++) {
      const text = texts.get(file)?.get(line);
      const key = `${file}:${line}`;
      if (line === own) lines.set(key, { file, line, text, cost: total[side] });
      else if (text !== undefined && !lines.has(key)) lines.set(key, { file, line, text, cost: 0 });
    }
  }
  /** @param {Line} line */
  const nameOfFile = ({ file }) => file.slice(file.lastIndexOf("/") + 1);
  return [...lines.values()].sort(
    (a, b) =>
      nameOfFile(a).localeCompare(nameOfFile(b)) || a.file.localeCompare(b.file) || a.line - b.line,
  );
}

/**
 * Pairs as many lines of the same text as can be, in order. Their numbers may have shifted.
 * @type {(before: Line[], after: Line[]) => [Line | undefined, Line | undefined][]}
 */
function aligned(before, after) {
  /** @type {(i: number, j: number) => boolean} */
  const isSame = (i, j) => before[i].text !== undefined && before[i].text === after[j].text;
  const common = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  /** @type {[Line | undefined, Line | undefined][]} */
  const pairs = [];

  for (let i = before.length - 1; i >= 0; i--)
    for (let j = after.length - 1; j >= 0; j--)
      common[i][j] = isSame(i, j)
        ? common[i + 1][j + 1] + 1
        : Math.max(common[i + 1][j], common[i][j + 1]);
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    if (i < before.length && j < after.length && isSame(i, j))
      pairs.push([before[i++], after[j++]]);
    else if (j === after.length || (i < before.length && common[i + 1][j] >= common[i][j + 1]))
      pairs.push([before[i++], undefined]);
    else pairs.push([undefined, after[j++]]);
  }
  return pairs;
}

/** @type {(pair: [Line | undefined, Line | undefined], isHottest: boolean) => HTMLElement} */
function row([before, after], isHottest) {
  const total = { before: before?.cost ?? 0, cost: after?.cost ?? 0 };
  const hasChanged = total.cost !== total.before;

  return html(
    "tr",
    { class: isHottest ? "hottest" : "" },
    [total.before, total.cost].map((cost) =>
      html("td", { class: "number" }, cost !== 0 && amount(state.metric, cost, true)),
    ),
    html(
      "td",
      { class: "number", style: hasChanged && `background:${changeColourOf(total)}` },
      hasChanged && difference(total.cost - total.before),
    ),
    [before, after].map((each) => html("td", { class: "number faint" }, each && String(each.line))),
    html("td", { class: "code" }, (after ?? before)?.text),
  );
}

/** @param {number[]} cells */
const mostChanged = (cells) =>
  [...sumBy(cells, FUNCTION)]
    .filter(([value]) => value)
    .sort(([, a], [, b]) => Math.abs(b.cost - b.before) - Math.abs(a.cost - a.before))[0]?.[0] ?? 0;

export function drawComparedSource() {
  const chosen =
    state.subject || state.selected.get(FUNCTION) || mostChanged(weighty(selectedCells()));
  const cells = weighty(selectedCells(...CODE));
  const sums = sumBy(cellsWith(cells, FUNCTION, chosen), LINE);
  const before = linesOf(sums, "before", data.sourcesBefore);
  const pairs = aligned(before, linesOf(sums, "cost", data.sourcesAfter));
  const changes = pairs.map(([old, now]) => Math.abs((now?.cost ?? 0) - (old?.cost ?? 0)));
  const hottest = changes.indexOf(Math.max(...changes));
  /** @param {number} i */
  const fileAt = (i) => (pairs[i]?.[1] ?? pairs[i]?.[0])?.file.replace(/.*\//s, "");
  const rows = pairs.flatMap((pair, i) => [
    fileAt(i) !== fileAt(i - 1) &&
      html("tr", { class: "divider" }, html("td", { colspan: 6 }, fileAt(i))),
    row(pair, i === hottest),
  ]);
  const headers = ["before", "after", "change", "was", "line", ""].map((name) =>
    html("th", { class: "number" }, name),
  );

  return [
    heading(
      "Source",
      html("strong", { class: "subject" }, shortNameOf(FUNCTION, chosen)),
      before.some(({ text }) => text === undefined) &&
        remark("The earlier text is no longer there, so its lines are listed apart."),
    ),
    html(
      "div",
      { class: "pane" },
      html(
        "div",
        { class: "scrolled", "data-scroll": `source ${chosen}` },
        pairs.length
          ? html(
              "table",
              { class: "listing" },
              html("thead", {}, html("tr", {}, headers)),
              html("tbody", {}, rows),
            )
          : remark("It has no lines with a cost of their own."),
      ),
    ),
  ];
}
