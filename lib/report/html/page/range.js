// Choosing a range of time, by dragging over the timeline or by typing its ends.

import { html } from "page/dom.js";
import { data, sliceAt, timeOf } from "page/profile.js";
import { change, state } from "page/state.js";

/** In pixels. Less is a click. */
const SHORTEST_DRAG = 3;
export const MOST_PHASES = 100;

/** @param {number} slice */
export const position = (slice) => `${(100 * slice) / data.slices}%`;

/** @type {(from: number, until: number) => void} */
function selectRange(from, until) {
  const [low, high] = [Math.round(Math.min(from, until)), Math.round(Math.max(from, until))];
  change({ range: high > low && high - low < data.slices ? [low, high] : null });
}

/** What lies over the lanes: the phases' ends, and the range. A click goes to the band below. */
export function overlay() {
  const shade = html("div", { class: "range" });
  /** @param {number[] | null} range */
  const show = (range) => {
    shade.hidden = !range;
    if (range)
      shade.style.inset = `0 ${position(data.slices - Math.max(...range))} 0 ${position(Math.min(...range))}`;
  };
  /** @param {PointerEvent} event */
  const sliceOf = ({ clientX }) => {
    const { left, width } = element.getBoundingClientRect();
    return Math.max(0, Math.min(1, (clientX - left) / width)) * data.slices;
  };
  /** @param {PointerEvent} down */
  const pointerdown = (down) => {
    /** @param {PointerEvent} event */
    const isDrag = (event) => Math.abs(event.clientX - down.clientX) >= SHORTEST_DRAG;

    element.setPointerCapture(down.pointerId);
    element.onpointermove = (move) => show(isDrag(move) ? [down, move].map(sliceOf) : state.range);
    element.onpointerup = (up) => {
      element.onpointermove = null;
      if (isDrag(up)) return selectRange(sliceOf(down), sliceOf(up));
      document
        .elementsFromPoint(up.clientX, up.clientY)
        .find((each) => each.classList.contains("band"))
        ?.dispatchEvent(new Event("click"));
    };
  };
  const marks = data.phaseEnds
    .slice(0, MOST_PHASES)
    .map(
      (end) =>
        end.name !== null &&
        html("div", { class: "mark", style: `left:${position(sliceAt(end.time))}` }),
    );
  const element = html("div", { class: "overlay", pointerdown }, shade, marks);

  show(state.range);
  return element;
}

const fields = [0, 1].map(
  () =>
    /** @type {HTMLInputElement} */ (html("input", { type: "number", step: "any", change: typed })),
);

/** @param {number} end */
const typedSlice = (end) =>
  fields[end].value ? Math.round(sliceAt(fields[end].valueAsNumber * 1e9)) : end * data.slices;

/** A start after the end waits for the end to be typed too. */
function typed() {
  const isBackwards = typedSlice(0) >= typedSlice(1);
  for (const field of fields) field.setCustomValidity(isBackwards ? "The range is empty" : "");
  if (!isBackwards) selectRange(typedSlice(0), typedSlice(1));
}

/** These stay on the page, so that typing is never interrupted. */
export const rangeFields = html(
  "span",
  { class: "range-inputs" },
  ["from", "to"].map((label, end) => html("label", {}, label, fields[end], "s")),
);

export function showRangeInFields() {
  for (const [end, slice] of (state.range ?? [0, data.slices]).entries()) {
    if (!fields[end].value || typedSlice(end) !== slice)
      fields[end].valueAsNumber = Number((timeOf(slice) / 1e9).toPrecision(4));
    fields[end].setCustomValidity("");
  }
}
