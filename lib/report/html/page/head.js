// What was run, what its recording lacks, and what is selected.
import { html, swatch } from "page/dom.js";
import { costs, number, share, time } from "page/figures.js";
import {
  allCells,
  change,
  colourOf,
  data,
  dimensions,
  hasInstructions,
  hasSamples,
  imbalanceOf,
  selectedCells,
  shortNameOf,
  state,
  sum,
  sumAllTime,
  timeOf,
  toggle,
} from "page/model.js";

function notes() {
  const { head } = data;
  return [
    ...head.notices,
    ...head.advice,
    ...data.where.map(([key, sign, value]) => `this page has only ${key}${sign}${value ?? ""}`),
    head.lost_samples > 0 && `${number(head.lost_samples)} samples were lost`,
    !!head.cut_stacks && `${number(head.cut_stacks)} samples have a cut stack, under [cut]`,
    !hasSamples && "there are no samples, so no times",
    head.counts === "none" && data.hasTimes && "there are no counts",
    head.counts === "approximate" && "the counts are approximate, and marked ~",
    !data.isInstrumented &&
      data.hasTimes &&
      "no code was built with the plugin; for counts and tags, compile and link with -fplugin=tagprof.so",
  ].filter((note) => note);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = (style.colorScheme ? style.colorScheme === "dark" : isDark) ? "light" : "dark";
  style.colorScheme = theme;
  document.documentElement.dataset.theme = theme;
}

export function drawHead() {
  const { metadata, time: times, counts, events } = data.head;
  const facts = [
    metadata.date,
    metadata.host,
    data.head.rank_count && `${number(data.head.rank_count)} ranks`,
    data.hasTimes && `${time(times.wall_ns)} wall`,
    data.hasTimes && `${time(times.user_ns + times.system_ns)} CPU`,
    data.measure ?? (events.length > 0 && `samples of ${events[0].name}`),
    counts !== "none" && `${counts} counts`,
  ];

  document.title = `${metadata.command ?? "profile"} – tagprof`;
  return [
    html("button", { id: "theme", "data-key": "theme", click: switchTheme }, "Light / dark"),
    html("h1", {}, html("b", {}, "tagprof"), metadata.command),
    html("p", { class: "remark" }, facts.filter((fact) => fact).join(" · ")),
    ...notes().map((note) => html("p", { class: "note" }, `Note: ${note}.`)),
  ];
}

/** @type {(key: string, click: () => void, ...content: import("page/dom.js").Child[]) => HTMLElement} */
const chip = (key, click, ...content) =>
  html(
    "button",
    { class: "chip", title: "Remove from the selection", "data-key": key, click },
    ...content,
    " ×",
  );

/** @param {typeof state.metric} metric */
function metricButton(metric) {
  const disabled = metric === "samples" ? !hasSamples : !hasInstructions();
  const click = () => change({ metric });
  return html(
    "button",
    { "data-key": metric, "aria-pressed": state.metric === metric, disabled, click },
    metric === "samples" ? (data.measure ?? metric) : metric,
  );
}

export function drawSelection() {
  const total = sum(selectedCells());
  const imbalance = imbalanceOf(total);
  const chips = [...state.selected].map(([dimension, value]) =>
    chip(
      `chip ${dimension}`,
      () => toggle(dimension, value),
      swatch(colourOf(dimension, value)),
      `${dimensions[dimension].name}: ${shortNameOf(dimension, value)}`,
    ),
  );

  if (state.range) {
    const [from, until] = state.range.map((slice) => time(timeOf(slice)));
    chips.push(chip("chip time", () => change({ range: null }), `${from} to ${until}`));
  }
  return [
    html("strong", {}, chips.length ? share(total.cost, sumAllTime(allCells).cost) : "Everything"),
    html("span", { id: "total", role: "status" }, costs(total)),
    imbalance !== undefined && html("span", {}, `${share(imbalance, 1)} imbalance`),
    ...chips,
    html("span", { class: "remark" }, chips.length ? "Esc clears" : "Click anything to select it"),
    html(
      "span",
      { class: "switch" },
      "Size by ",
      metricButton("samples"),
      metricButton("instructions"),
    ),
  ];
}
