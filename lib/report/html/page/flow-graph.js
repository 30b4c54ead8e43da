// A function's flow graph, with its hot path, its spanning tree and its counters.

import { choice, html, remark, roving } from "page/dom.js";
import { count, share } from "page/figures.js";
import { drawGraph, graphNode } from "page/graph.js";
import { BLOCK } from "page/profile.js";
import { state } from "page/state.js";

const BOX = { width: 104, height: 36 };
const MOST_BLOCKS = 60;

/**
 * The edges that are taken most often on the way to a block, and on from it.
 * @type {(edges: Edge[], hottest: number) => Set<Edge>}
 */
function hotPath(edges, hottest) {
  const busiestFirst = edges.filter(([, , taken]) => taken > 0).sort((a, b) => b[2] - a[2]);
  /** @type {Set<Edge>} */
  const path = new Set();
  /** @type {(block: number, end: 0 | 1) => Edge | undefined} */
  const next = (block, end) =>
    busiestFirst.find((edge) => edge[end] === block && !(end && edge[4]));

  for (const end of /** @type {const} */ ([0, 1])) {
    const walked = new Set();
    for (
      let edge = next(hottest, end);
      edge && !walked.has(edge);
      edge = next(edge[end ? 0 : 1], end)
    ) {
      walked.add(edge);
      path.add(edge);
    }
  }
  return path;
}

/** @type {(listing: Listing, costOf: (value: number) => number, whole: number, choose: (value: number) => void) => HTMLElement | null} */
export function drawFlowGraph(listing, costOf, whole, choose) {
  const values = new Map(
    listing.instructions
      .filter(([, , block]) => block >= 0)
      .map(([, , block, , , , , each]) => [block, each[BLOCK]]),
  );
  /** @param {number} block */
  const heat = (block) => costOf(values.get(block) ?? -1);
  const ranked = [...values.keys()].sort(
    (a, b) => heat(b) - heat(a) || listing.blocks[b][0] - listing.blocks[a][0],
  );
  const shown = ranked.slice(0, MOST_BLOCKS).sort((a, b) => a - b);
  const edges = listing.edges.filter(([from, to]) => shown.includes(from) && shown.includes(to));
  const hot = hotPath(edges, ranked[0]);

  /** @param {number} block */
  function drawBlock(block) {
    const [runs, counter] = listing.blocks[block];
    const value = values.get(block) ?? 0;
    const title = `block ${block}${counter < 0 ? "" : `, which has counter ${counter}`}`;
    return graphNode(
      BOX,
      heat(block) / whole,
      [`#${block}  ${heat(block) ? share(heat(block), whole) : ""}`, count(runs)],
      title,
      {
        ...choice(`node ${block}`, state.selected.get(BLOCK) === value, () => choose(value)),
        class: `${counter < 0 ? "" : "counted"} ${block === ranked[0] ? "hottest" : ""}`,
      },
    );
  }

  /** @param {Edge} edge */
  function drawEdge(edge) {
    const [from, to, taken, counter] = edge;
    const title = `${from} → ${to}: ${count(taken) || "unknown"}, ${counter < 0 ? "from the tree" : `by counter ${counter}`}`;
    return {
      from,
      to,
      title,
      attributes: { class: `edge ${counter < 0 ? "" : "counted"} ${hot.has(edge) ? "hot" : ""}` },
    };
  }

  if (!shown.length) return null;
  return html(
    "div",
    { class: "pane" },
    html("h3", {}, "Flow graph", html("small", {}, "red: hot path · dashed: counter")),
    roving(
      html(
        "div",
        { class: "scrolled flow", "data-scroll": `flow ${state.listing}` },
        ranked.length > MOST_BLOCKS &&
          remark(`The hottest ${MOST_BLOCKS} of ${ranked.length} blocks.`),
        drawGraph(
          new Map(shown.map((block) => [block, drawBlock(block)])),
          edges.map(drawEdge),
          BOX,
        ),
      ),
    ),
  );
}
