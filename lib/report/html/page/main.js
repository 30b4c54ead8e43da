// Draws every view, whenever the selection changes.
import { drawCalls } from "page/calls.js";
import { drawCode } from "page/code.js";
import { drawComparedSource } from "page/compared.js";
import { drawDataflow } from "page/dataflow.js";
import { drawExplanation } from "page/explain.js";
import { drawFlames } from "page/flames.js";
import { drawHead } from "page/head.js";
import { drawIcicle } from "page/icicle.js";
import { drawMemory } from "page/memory.js";
import { forgetSums } from "page/model.js";
import { allCells, isDiff, metrics } from "page/profile.js";
import { fill, holdingStill } from "page/redraw.js";
import { drawSelection } from "page/selection.js";
import { clear } from "page/state.js";
import { drawTable } from "page/table.js";
import { drawTimed } from "page/timed.js";
import { drawTimeline } from "page/timeline.js";
import { drawValues } from "page/values.js";

/** By the IDs of their elements in page.html. */
const views = {
  selection: drawSelection,
  ...(!isDiff && { icicle: drawIcicle, timeline: drawTimeline }),
  flames: drawFlames,
  table: drawTable,
  ...(isDiff
    ? { code: drawComparedSource }
    : {
        calls: drawCalls,
        code: drawCode,
        timed: drawTimed,
        dataflow: drawDataflow,
        explanation: drawExplanation,
        values: drawValues,
        memory: drawMemory,
      }),
};

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Then the views that are out of sight are drawn later, so that a click is answered at once. */
const isLarge = allCells.length + (metrics[0]?.times[0]?.cells.length ?? 0) > 20000;

/** @type {Map<HTMLElement, () => import("page/dom.js").Child[]>} */
const stale = new Map();
let timer = 0;

/** @param {HTMLElement} section */
function isInSight(section) {
  const { top, bottom } = section.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @param {HTMLElement[]} sections */
function drawStale(sections) {
  clearTimeout(timer);
  holdingStill(sections, () => {
    for (const section of sections) {
      fill(section, stale.get(section)?.() ?? []);
      section.ariaBusy = null;
      stale.delete(section);
    }
  });
  if (stale.size) timer = setTimeout(() => drawStale([nextStale()]), 30);
}

const nextStale = () => [...stale.keys()].find(isInSight) ?? [...stale.keys()][0];

function draw() {
  forgetSums();
  for (const [id, view] of Object.entries(views)) {
    stale.set(element(id), view);
    element(id).ariaBusy = "true";
  }

  const sections = [...stale.keys()];
  const now = element("selection").hidden ? sections.slice(0, 3) : sections.filter(isInSight);
  drawStale(isLarge ? now : sections);
}

document.addEventListener("view", draw);
document.addEventListener("keydown", ({ key, target }) => {
  const isSearching =
    target instanceof HTMLInputElement && target.type === "search" && target.value;
  if (key === "Escape" && !isSearching && metrics.length) clear();
});
fill(element("head"), drawHead());
if (metrics.length) draw();
