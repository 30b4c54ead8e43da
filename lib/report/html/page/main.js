// Draws every view, whenever the selection changes.
import { drawCode, revealHottest } from "page/code.js";
import { drawDataflow } from "page/dataflow.js";
import { redraw } from "page/dom.js";
import { drawExplanation } from "page/explain.js";
import { drawHead, drawSelection } from "page/head.js";
import { drawIcicle } from "page/icicle.js";
import { drawMemory } from "page/memory.js";
import { allCells, change } from "page/model.js";
import { drawTable } from "page/table.js";
import { drawTimeline } from "page/timeline.js";
import { drawValues } from "page/values.js";

const views = {
  head: drawHead,
  selection: drawSelection,
  icicle: drawIcicle,
  timeline: drawTimeline,
  table: drawTable,
  dataflow: drawDataflow,
  explanation: drawExplanation,
  values: drawValues,
  memory: drawMemory,
  code: drawCode,
};

function draw() {
  for (const [id, view] of Object.entries(views)) {
    const element = document.getElementById(id);
    if (element) redraw(element, allCells.length || id === "head" ? view() : []);
  }
  revealHottest();
}

document.addEventListener("view", draw);
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !(target instanceof HTMLInputElement))
    change({ selected: new Map(), range: null, grouping: 0 });
});
draw();
