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
import { isDiff, metrics } from "page/profile.js";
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
  flames: drawFlames,
  table: drawTable,
  ...(isDiff
    ? { code: drawComparedSource }
    : {
        icicle: drawIcicle,
        timeline: drawTimeline,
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

function draw() {
  forgetSums();
  if (!metrics.length) return;
  holdingStill(() => {
    for (const [id, view] of Object.entries(views)) fill(element(id), view());
  });
}

document.addEventListener("view", draw);
document.addEventListener("keydown", ({ key, target }) => {
  const isSearching =
    target instanceof HTMLInputElement && target.type === "search" && target.value;
  if (key === "Escape" && !isSearching) clear();
});
draw();
fill(element("head"), drawHead());
