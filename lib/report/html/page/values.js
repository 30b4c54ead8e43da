// The most frequent values at each statement that was probed.

import { heading, html, remark } from "page/dom.js";
import { number, share } from "page/figures.js";
import { data } from "page/profile.js";

const MOST_SITES = 30;
const MOST_VALUES = 4;

/** @param {ValueSite} site */
function statement({ kind, line, function: name, count, error, values }) {
  const doubt = error ? `, and each value up to ${number(error)} times more than shown` : "";
  const rows = values
    .slice(0, MOST_VALUES)
    .map((each) =>
      html("p", {}, `${share(each.count, count)} ${each.value} (${number(each.count)})`),
    );
  return html(
    "div",
    { class: "finding" },
    html(
      "div",
      {},
      html("h3", {}, `${kind} at ${line}`),
      remark(`In ${name}: ${number(count)} times${doubt}`),
    ),
    html("div", {}, rows),
  );
}

export function drawValues() {
  if (!data.values?.length) return [];
  return [
    heading("Values", []),
    remark("The busiest statements come first. This ignores the selection."),
    ...data.values.slice(0, MOST_SITES).map(statement),
  ];
}
