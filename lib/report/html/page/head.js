// What was run, and what its recording lacks.

import { html, remark } from "page/dom.js";
import { number, time } from "page/figures.js";
import { data, instructions, metrics, samples } from "page/profile.js";

/** @param {Head} head */
const lossesOf = (head) => [
  ...head.notices,
  head.lost_samples > 0 && `${number(head.lost_samples)} samples were lost`,
  (head.cut_stacks ?? 0) > (head.totals.samples ?? 0) / 200 &&
    `${number(head.cut_stacks ?? 0)} samples have a cut stack, under [cut]`,
  head.counts === "approximate" && "the counts are approximate, and marked ~",
];

function notes() {
  const { head, headBefore } = data;
  const lacks = [
    ...head.advice,
    instructions?.knowsOnly &&
      "with so many tags, the page has counts for tags and for code, but not for the code under a tag; --where LEVEL=NAME makes a page that has",
    !samples &&
      metrics.every(({ kind }) => kind === "instructions") &&
      "there are no samples, so no times",
    head.counts === "none" && data.hasTimes && "there are no counts",
    !data.isInstrumented &&
      data.hasTimes &&
      "no code was built with the plugin; for counts and tags, compile and link with -fplugin=tagprof.so",
  ];
  return [
    ...(headBefore ? lossesOf(headBefore).map((note) => note && `before, ${note}`) : []),
    ...lossesOf(head),
    ...data.where.map(([key, sign, value]) => `this page has only ${key}${sign}${value ?? ""}`),
    ...(headBefore ? [!metrics.length && "the two have no metric in common"] : lacks),
  ].filter((note) => note);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = (style.colorScheme ? style.colorScheme === "dark" : isDark) ? "light" : "dark";
  style.colorScheme = theme;
  document.documentElement.dataset.theme = theme;
}

/** @param {Head} head */
function factsOf({ metadata, time: times, counts, events, rank_count: ranks }) {
  const facts = [
    metadata.date,
    metadata.host,
    ranks && `${number(ranks)} ranks`,
    data.hasTimes && `${time(times.wall_ns)} wall`,
    data.hasTimes && `${time(times.user_ns + times.system_ns)} CPU`,
    events.length > 0 && `samples of ${events[0].name}`,
    counts !== "none" && `${counts} counts`,
  ];
  return facts.filter((fact) => fact).join(" · ");
}

export function drawHead() {
  const { head, headBefore } = data;

  document.title = `${head.metadata.command ?? "profile"} – tagprof`;
  return [
    html("button", { id: "theme", click: switchTheme }, "Light / dark"),
    html("h1", {}, html("b", {}, headBefore ? "tagprof diff" : "tagprof"), head.metadata.command),
    headBefore && remark(`Before: ${headBefore.metadata.command ?? ""} · ${factsOf(headBefore)}`),
    remark(`${headBefore ? "After: " : ""}${factsOf(head)}`),
    ...notes().map((note) => html("p", { class: "note" }, `Note: ${note}.`)),
  ];
}
