// Why the hottest tags and loops are slow, as `tagprof explain` has it.
import { heading, html, remark, swatch } from "page/dom.js";
import { share, time } from "page/figures.js";
import { data } from "page/model.js";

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

/** @type {(title: string, ns: number, left: Node[], advice: string, details: string[]) => HTMLElement} */
function finding(title, ns, left, advice, details) {
  const spent = `${time(ns)} measured (${share(ns, data.explanation?.total.measured_ns ?? 0)})`;
  return html(
    "div",
    { class: "finding" },
    html("div", {}, html("h3", {}, title), remark(spent), left),
    html("div", {}, html("p", { class: "advice" }, advice), details.map(remark)),
  );
}

/** @type {(title: string, of: Breakdown & { advice: string }, details: string[]) => HTMLElement} */
const explained = (title, of, details) =>
  finding(title, of.measured_ns, causes(of), of.advice, [...details, ...counts(of)]);

/** @param {Explanation["loops"][number]} loop */
function loopDetails({ stated_pattern, accesses, branches }) {
  const found = [accesses, branches].flatMap((list) => list.slice(0, MOST_DETAILS));
  return [
    ...(stated_pattern ? [`Stated: ${stated_pattern}`] : []),
    ...found.map(({ text }) => text),
  ];
}

export function drawExplanation() {
  if (!data.explanation?.loops.length) return [];
  const { chains, tags, loops, hints } = data.explanation;
  const legend = Object.entries(COLOURS).map(([cause, colour]) =>
    html("span", { class: "faint" }, swatch(colour), cause),
  );
  return [
    heading("Why it is slow", legend),
    remark("Times are measured, and their causes are estimates. This ignores the selection."),
    ...chains.map(({ measured_ns, advice, calls }) =>
      finding("A memory-bound chain of calls", measured_ns, [], advice, calls),
    ),
    ...tags.map((tag) => explained(`${tag.level} ${tag.name}`, tag, [])),
    ...loops.map((loop) => explained(loop.title, loop, loopDetails(loop))),
    ...hints.map((hint) => html("p", { class: "note" }, `For sharper estimates: ${hint}.`)),
  ];
}
