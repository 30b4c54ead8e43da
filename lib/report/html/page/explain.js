// Why the hottest tags and loops are slow, as `tagprof explain` has it.

import { heading, html, remark, swatch, toggler } from "page/dom.js";
import { share, time } from "page/figures.js";
import { selectedCells } from "page/model.js";
import { CODE, columns, data, dimensions, FUNCTION, valueNamed } from "page/profile.js";
import { change, selectionWithout, state } from "page/state.js";

/** @type {Record<string, string>} */
const COLOURS = {
  instructions: "oklch(var(--ink) 255)",
  mispredictions: "oklch(var(--ink) 70)",
  memory: "oklch(var(--ink) 15)",
  kernel: "oklch(var(--ink) 310)",
  unexplained: "var(--no-ink)",
  counters: "oklch(var(--ink) 160)",
};
const MOST_DETAILS = 4;
const MOST_FINDINGS = 6;

/** @param {number} value */
const amount = (value) =>
  value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {Breakdown} breakdown */
function causes({ estimated_ns, measured_ns }) {
  const parts = Object.entries(estimated_ns).filter(([, ns]) => ns >= measured_ns / 200);
  const words = parts.map(([cause, ns]) => `${Math.round((100 * ns) / measured_ns)}% ${cause}`);
  return [
    html(
      "div",
      { class: "causes", "aria-hidden": true },
      parts.map(([cause, ns]) => html("i", { style: `flex:${ns};background:${COLOURS[cause]}` })),
    ),
    html("p", {}, `Estimated: ${words.join(", ")}`),
  ];
}

/** @param {Breakdown} breakdown */
function counts({ estimated_misses, estimated_mispredictions, measured_events }) {
  const estimated = Object.entries(estimated_misses ?? {})
    .map(([level, count]) => ({ name: `${level} misses`, count }))
    .concat({ name: "mispredictions", count: estimated_mispredictions })
    .filter(({ count }) => count > 0);
  /** @type {(label: string, mark: string, events: Breakdown["measured_events"]) => string[]} */
  const line = (label, mark, events) =>
    events.length
      ? [
          `${label}: ${events.map(({ name, count }) => `${mark}${amount(count)} ${name}`).join(", ")}`,
        ]
      : [];
  return [...line("Estimated", "~", estimated), ...line("Measured", "", measured_events)];
}

/** @typedef {{title: string, about?: Choice, spent: string, left: Node[], advice: string, details: string[]}} Finding */

/** @param {Finding} finding */
function drawFinding({ title, about, spent, left, advice, details }) {
  const click = () =>
    about && change({ selected: selectionWithout(CODE).set(...about), subject: 0 });
  const link = html(
    "button",
    { class: "link", title: "Select it", "data-key": title, click },
    title,
  );

  return html(
    "div",
    { class: "finding" },
    html("div", {}, html("h3", {}, about ? link : title), remark(spent), left),
    html("div", {}, html("p", { class: "advice" }, advice), details.map(remark)),
  );
}

/** @param {number} ns */
const measured = (ns) =>
  `${time(ns)} measured (${share(ns, data.explanation?.total.measured_ns ?? 0)})`;

/** @type {(dimension: number, name: string) => Choice | undefined} */
function named(dimension, name) {
  const value = valueNamed(dimension, name);
  return value > 0 ? [dimension, value] : undefined;
}

/** @param {{level: string, name: string}} tag */
const tagNamed = ({ level, name }) =>
  named(
    dimensions.findIndex((each) => each.kind === "level" && each.name === level),
    name,
  );

/** @type {(title: string, about: Choice | undefined, of: Breakdown & { advice: string }, details: string[]) => Finding} */
const explained = (title, about, of, details) => ({
  title,
  about,
  spent: measured(of.measured_ns),
  left: causes(of),
  advice: of.advice,
  details: [...details, ...counts(of)],
});

/** @param {Explanation["loops"][number]} loop */
function loopDetails({ stated_pattern, accesses, branches }) {
  const found = [accesses, branches].flatMap((list) => list.slice(0, MOST_DETAILS));
  return [
    ...(stated_pattern ? [`Stated: ${stated_pattern}`] : []),
    ...found.map(({ text }) => text),
  ];
}

/** @type {(explanation: Explanation) => Finding[][]} Those of each kind, the costliest first. */
const findingsOf = ({ chains, waiting = [], tags, loops }) => [
  chains.map(({ measured_ns, advice, calls }) => ({
    title: "A memory-bound chain of calls",
    spent: measured(measured_ns),
    left: [],
    advice,
    details: calls,
  })),
  waiting.map((tag) => ({
    title: `${tag.level} ${tag.name} waits`,
    about: tagNamed(tag),
    spent: `blocked for ${time(tag.blocked_ns)} of ${time(tag.wall_ns)}`,
    left: [],
    advice: tag.advice,
    details: tag.places.map(({ blocked_ns, text }) => `${time(blocked_ns)}: ${text}`),
  })),
  tags.map((tag) => explained(`${tag.level} ${tag.name}`, tagNamed(tag), tag, [])),
  loops.map((loop) =>
    explained(loop.title, named(FUNCTION, loop.function), loop, loopDetails(loop)),
  ),
];

/** @param {Finding} finding */
function isSelected({ about }) {
  if (!about) return !state.selected.size;
  const [column, value] = [columns[about[0]], about[1]];
  return selectedCells().some((cell) => column[cell] === value);
}

export function drawExplanation() {
  const { explanation } = data;
  if (!explanation || !(explanation.loops.length || explanation.waiting?.length)) return [];

  const fold = toggler("Fold", state.foldsFindings, () =>
    change({ foldsFindings: !state.foldsFindings }),
  );
  if (state.foldsFindings)
    return [heading("Why it is slow", html("span", { class: "switch" }, fold))];

  const legend = Object.entries(COLOURS).map(([cause, colour]) =>
    html("span", { class: "faint" }, swatch(colour), cause),
  );
  const isWhole = !state.selected.size && !state.focus;
  const findings = findingsOf(explanation).flatMap((kind) =>
    (isWhole ? kind : kind.filter(isSelected)).slice(0, MOST_FINDINGS),
  );
  return [
    heading("Why it is slow", html("span", { class: "switch" }, fold), legend),
    remark(
      "Times are measured, and their causes are estimates. These are the tags and loops in the selection, each with its figures for the whole run.",
    ),
    ...findings.map(drawFinding),
    ...explanation.hints.map((hint) =>
      html("p", { class: "note" }, `For sharper estimates: ${hint}.`),
    ),
  ];
}
