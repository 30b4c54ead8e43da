// The flame graph: tags, and inside them call stacks. It grows downwards.
import { changeColourOf, frameColourOf } from "page/colours.js";
import { choice, heading, html, remark, roving, toggler } from "page/dom.js";
import { costs, growth, share } from "page/figures.js";
import { extentOf, groupBy, selectedCells, weight, weighty } from "page/model.js";
import { CODE, dimensions, FUNCTION, isDiff, nameOf, shortNameOf } from "page/profile.js";
import { isFound } from "page/search.js";
import { stacksOf } from "page/stacks.js";
import { change, selectionWithout, state } from "page/state.js";

/** As a part of the whole width. */
const NARROWEST = 0.004;
const MOST_FRAMES = 1200;
const ROW_HEIGHT = 19;

/**
 * A frame is a dimension and a value, as one number.
 * @typedef {{tags: number[], functions: number[], cost: number, before: number}} Path
 * @typedef {{paths: Path[], cost: number, before: number}} Branch
 * @type {(choice: Choice) => number}
 */
const frameOf = ([dimension, value]) => value * dimensions.length + dimension;

/** @type {(frame: number) => Choice} */
const choiceOf = (frame) => [frame % dimensions.length, Math.floor(frame / dimensions.length)];

/**
 * Takes out each way from a function back to itself, and leaves what it called in the end.
 * @param {number[]} functions
 */
function withoutRecursion(functions) {
  /** @type {number[]} */
  const kept = [];
  for (const each of functions) {
    const earlier = kept.indexOf(each);
    if (earlier < 0) kept.push(each);
    else kept.length = earlier + 1;
  }
  return kept;
}

/** @param {number[]} functions */
function shownOf(functions) {
  let shown = state.focus ? functions.slice(functions.indexOf(state.focus)) : functions;
  if (state.hidden.length) shown = shown.filter((each) => !state.hidden.includes(each));
  return state.collapsesRecursion ? withoutRecursion(shown) : shown;
}

/** @type {(cells: number[], level: number, tags: number[]) => Path[]} */
const pathsOf = (cells, level, tags) =>
  level === FUNCTION
    ? stacksOf(cells).map(({ functions, cost, before }) => ({
        tags,
        functions: shownOf(functions),
        cost,
        before,
      }))
    : [...groupBy(cells, level)].flatMap(([value, group]) =>
        pathsOf(group, level + 1, value ? [...tags, frameOf([level, value])] : tags),
      );

/**
 * The frames at a depth of some paths, and the paths through each.
 * @type {(paths: Path[], depth: number) => Map<number, Branch>}
 */
function branchesOf(paths, depth) {
  /** @type {Map<number, Branch>} */
  const branches = new Map();

  for (const path of paths) {
    const { tags, functions } = path;
    const length = tags.length + functions.length;
    if (depth >= length) continue;

    const at = state.isInverted ? length - 1 - depth : depth;
    const frame =
      at < tags.length ? tags[at] : functions[at - tags.length] * dimensions.length + FUNCTION;
    const branch = branches.get(frame) ?? { paths: [], cost: 0, before: 0 };
    if (branch.paths.push(path) === 1) branches.set(frame, branch);
    branch.cost += path.cost;
    branch.before += path.before;
  }
  return branches;
}

/** @param {number[]} frames */
function zoomTo(frames) {
  const zoom = frames.map(choiceOf);
  const subject = zoom.findLast(([dimension]) => dimension === FUNCTION)?.[1] ?? 0;
  change({ zoom, subject, selected: selectionWithout(CODE) });
}

/** @type {(frames: number[], branch: Branch, whole: Branch, left: number, width: number) => HTMLElement} */
function box(frames, branch, whole, left, width) {
  const [dimension, value] = choiceOf(frames[frames.length - 1]);
  const isZoomed = frames.length === state.zoom.length;
  const part = isDiff ? growth(branch) : share(branch.cost, whole.cost);
  const label = `${nameOf(dimension, value)}\n${isDiff ? "" : `${part}: `}${costs(branch)}`;
  const colour = isDiff ? changeColourOf(branch) : frameColourOf(dimension, value);

  return html(
    "div",
    {
      role: "button",
      ...choice(frames.join(), isZoomed, () => zoomTo(isZoomed ? frames.slice(0, -1) : frames)),
      class: `${dimension < FUNCTION ? "tag" : ""} ${isFound(dimension, value) ? "found" : ""}`,
      "data-frame": `${dimension},${value}`,
      style: `left:${100 * left}%;width:${100 * width}%;top:${(frames.length - 1) * ROW_HEIGHT}px;background:${colour}`,
      title: label,
    },
    width > 0.015 && html("span", {}, shortNameOf(dimension, value), html("small", {}, part)),
  );
}

/**
 * Row by row, so that what is left out of a huge graph is its deepest part.
 * @param {Branch} whole
 */
function boxesOf(whole) {
  const zoom = state.zoom.map(frameOf);
  const boxes = [];
  const waiting = [{ frames: /** @type {number[]} */ ([]), branch: whole, left: 0, width: 1 }];

  for (const { frames, branch, left, width } of waiting) {
    if (frames.length) boxes.push(box(frames, branch, whole, left, width));
    if (waiting.length > MOST_FRAMES) continue;

    const branches = branchesOf(branch.paths, frames.length);
    const isOnTheWay = frames.length < zoom.length && frames.every((each, i) => each === zoom[i]);
    const zoomed = isOnTheWay && branches.get(zoom[frames.length]);
    const inside = [...branches].sort(([, a], [, b]) => extentOf(b) - extentOf(a));
    // Amounts below zero can make the parts more than the whole.
    const extent = Math.max(
      extentOf(branch),
      inside.reduce((all, [, each]) => all + extentOf(each), 0),
    );
    let start = left;

    for (const [frame, each] of inside) {
      const part = zoomed ? Number(each === zoomed) : (width * extentOf(each)) / extent;
      if (part >= NARROWEST)
        waiting.push({ frames: [...frames, frame], branch: each, left: start, width: part });
      start += part;
    }
  }
  return boxes;
}

function controls() {
  const value = state.subject;
  /** @type {(label: string, title: string, click: () => void) => HTMLElement} */
  const action = (label, title, click) =>
    html(
      "button",
      { "data-key": label, title, disabled: !value || !weight().hasStacks, click },
      label,
    );

  return html(
    "span",
    { class: "switch" },
    toggler("Inverted", state.isInverted, () =>
      change({ isInverted: !state.isInverted, zoom: [] }),
    ),
    toggler("Collapse recursion", state.collapsesRecursion, () =>
      change({ collapsesRecursion: !state.collapsesRecursion, zoom: [] }),
    ),
    action("Focus", "Select all that runs under the chosen function, whoever called it", () =>
      change({ focus: value, zoom: [] }),
    ),
    action("Hide", "Leave the chosen function out, and give its own cost to its callers", () =>
      change({ hidden: [...state.hidden, value], zoom: [], subject: 0 }),
    ),
  );
}

export function drawFlames() {
  if (weight().hasOverlaps) return [];

  const paths = pathsOf(weighty(selectedCells()), 0, []);
  const whole = { paths, cost: 0, before: 0 };
  for (const { cost, before } of paths) {
    whole.cost += cost;
    whole.before += before;
  }

  const boxes = boxesOf(whole);
  const words = [
    isDiff && "Red has grown and blue has shrunk; widths are of both runs together.",
    weight().hasStacks ? "Click a frame to zoom in." : `There are no stacks for ${weight().title}.`,
  ];
  return [
    heading("Flame graph", controls(), remark(words.filter((each) => each).join(" "))),
    roving(
      html(
        "div",
        { class: "scrolled boxes flames", "data-scroll": `flames ${state.isInverted}` },
        boxes.length ? boxes : remark(`The selection has no ${weight().title}.`),
      ),
    ),
  ];
}
