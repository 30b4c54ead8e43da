// Who calls one function and whom it calls, how often, and at what cost.

import { choice, heading, html, remark, roving } from "page/dom.js";
import { amount, count, share } from "page/figures.js";
import { selectedCells, sum, weight, weighty } from "page/model.js";
import { CODE, data, dimensions, FUNCTION, nameOf, shortNameOf } from "page/profile.js";
import { stacksOf, subject } from "page/stacks.js";
import { change, selectionWithout, state } from "page/state.js";

const MOST_ROWS = 100;

/**
 * Calls are -1 or not a number if they are unknown.
 * @typedef {{calls?: number, cost?: number, isEstimate?: boolean}} Link
 * @typedef {[callers: Map<number, Link>, callees: Map<number, Link>]} Links
 * @type {(links: Map<number, Link>, other: number) => Link}
 */
function linkTo(links, other) {
  const link = links.get(other) ?? {};
  links.set(other, link);
  return link;
}

/** The counted edges, which can follow a selection of tags and of nothing else. */
function selectedEdges() {
  const wanted = [...selectionWithout(CODE)];
  if (state.range || state.focus || wanted.some(([dimension]) => dimension > FUNCTION)) return [];
  if (!wanted.length) return data.calls ?? [];
  return (data.callsByTags ?? []).filter(([, , , , ...tags]) =>
    wanted.every(([level, tag]) => tags[level] === tag),
  );
}

/** @type {(links: Links, chosen: number) => void} */
function addEdges(links, chosen) {
  for (const [caller, callee, calls, totals] of selectedEdges())
    for (const [side, [near, far]] of [
      [callee, caller],
      [caller, callee],
    ].entries()) {
      if (near !== chosen) continue;
      const link = linkTo(links[side], far);
      const cost = totals[weight().number];

      link.calls = (link.calls ?? 0) + (calls < 0 ? Number.NaN : calls);
      if (cost) link.cost = (link.cost ?? 0) + cost;
      link.isEstimate ||= Boolean(cost && totals.isEstimate);
    }
}

/** @type {(links: Links, chosen: number, cells: number[]) => void} */
function addStacks(links, chosen, cells) {
  for (const { functions, cost } of stacksOf(cells)) {
    // A stack counts once along an edge, however often it has it.
    /** @type {Link[]} */
    const met = [];
    for (let at = functions.indexOf(chosen); at >= 0; at = functions.indexOf(chosen, at + 1))
      for (const [side, other] of [functions[at - 1], functions[at + 1]].entries()) {
        const link = other === undefined ? undefined : linkTo(links[side], other);
        if (!link || met.includes(link)) continue;
        met.push(link);
        link.cost = (link.cost ?? 0) + cost;
      }
  }
}

/** @type {(title: string, links: Map<number, Link>, whole: number) => HTMLElement} */
function linkTable(title, links, whole) {
  const ranked = [...links].sort(
    ([, a], [, b]) => (b.cost ?? 0) - (a.cost ?? 0) || (b.calls || 0) - (a.calls || 0),
  );
  const rows = ranked.slice(0, MOST_ROWS).map(([other, { calls, cost, isEstimate }]) =>
    html(
      "tr",
      choice(`${title} ${other}`, false, () =>
        change({ subject: other, selected: selectionWithout(CODE) }),
      ),
      [
        cost !== undefined && share(cost, whole),
        cost !== undefined && amount(weight(), cost, true).replace(/^~?/, isEstimate ? "~" : "$&"),
        calls !== undefined && calls >= 0 && count(calls),
      ].map((text) => html("td", { class: "number" }, text)),
      html("td", { class: "text", title: nameOf(FUNCTION, other) }, shortNameOf(FUNCTION, other)),
    ),
  );
  const headers = ["share", weight().title, "calls"].map((name) =>
    html("th", { class: "number" }, name),
  );

  return html(
    "div",
    { class: `scrolled ${title}` },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, headers, html("th", {}, title))),
      roving(html("tbody", {}, rows)),
    ),
    ranked.length > MOST_ROWS && remark(`There are ${ranked.length - MOST_ROWS} more.`),
  );
}

export function drawCalls() {
  if (!data.calls?.length && data.callers.every((step) => !step)) return [];

  const chosen = subject();
  const cells = weighty(selectedCells(...CODE));
  const whole = weight().hasOverlaps ? 0 : sum(cells).cost;
  /** @type {Links} */
  const links = [new Map(), new Map()];

  addEdges(links, chosen);
  if (weight().hasStacks) addStacks(links, chosen, cells);
  return [
    heading(
      "Calls",
      html(
        "strong",
        { class: "subject", title: dimensions[FUNCTION].values[chosen].name ?? "" },
        shortNameOf(FUNCTION, chosen),
      ),
    ),
    linkTable("callers", links[0], whole),
    linkTable("callees", links[1], whole),
    remark("Costs include callees. Calls are counted, not sampled; an inlined function has none."),
  ];
}
