// The plans that flow pragmas declare, with each node's cost.

import { choice, heading, html, remark, roving } from "page/dom.js";
import { costs, share } from "page/figures.js";
import { drawGraph, graphNode } from "page/graph.js";
import { selectedCells, sum, sumBy } from "page/model.js";
import { dimensions, nameOf } from "page/profile.js";
import { state, toggle } from "page/state.js";

const BOX = { width: 150, height: 36 };
const MOST_PLANS = 12;
const MOST_NODES = 500;

/**
 * The groups of nodes that edges connect.
 * @param {Dimension["edges"]} edges
 */
function connected(edges) {
  /** @type {Map<number, number[]>} */
  const groups = new Map(edges.flat().map((node) => [node, [node]]));

  for (const ends of edges) {
    const [small, large] = ends
      .map((node) => groups.get(node) ?? [])
      .sort((a, b) => a.length - b.length);
    for (const node of small === large ? [] : small) {
      large.push(node);
      groups.set(node, large);
    }
  }
  return [...new Set(groups.values())].map((nodes) => nodes.sort((a, b) => a - b));
}

/** @param {number} dimension */
function drawPlans(dimension) {
  const { edges, values } = dimensions[dimension];
  const whole = sum(selectedCells(dimension));
  const sums = sumBy(whole.cells, dimension);
  /** @param {number[]} nodes */
  const costOf = (nodes) => nodes.reduce((cost, node) => cost + (sums.get(node)?.cost ?? 0), 0);

  /** @param {number} node */
  function drawNode(node) {
    const total = sums.get(node) ?? sum([]);
    const parameters = Object.entries(values[node].parameters ?? {}).map(
      ([key, value]) => `${key}=${value}`,
    );
    const chosen = choice(`node ${dimension} ${node}`, state.selected.get(dimension) === node, () =>
      toggle(dimension, node),
    );
    const name = nameOf(dimension, node);
    return graphNode(
      BOX,
      total.cost / whole.cost,
      [name, share(total.cost, whole.cost)],
      [name, ...parameters, costs(total)].join("\n"),
      chosen,
    );
  }

  const plans = connected(edges)
    .filter(costOf)
    .sort((a, b) => costOf(b) - costOf(a));
  const drawn = plans.slice(0, MOST_PLANS).map((nodes) =>
    nodes.length > MOST_NODES
      ? remark(`A plan of ${nodes.length} nodes is too large to draw.`)
      : drawGraph(
          new Map(nodes.map((node) => [node, drawNode(node)])),
          edges
            .filter(([from]) => nodes.includes(from))
            .map(([from, to]) => ({ from, to, attributes: { class: "edge" } })),
          BOX,
        ),
  );
  return plans.length > MOST_PLANS
    ? [...drawn, remark(`Select less to see the other ${plans.length - MOST_PLANS} plans.`)]
    : drawn;
}

export function drawDataflow() {
  const planned = [...dimensions.keys()].filter(
    (dimension) => dimensions[dimension].kind === "plan",
  );
  const plans = planned.flatMap(drawPlans);

  if (!planned.length) return [];
  return [
    heading("Dataflow"),
    roving(
      html(
        "div",
        { class: "scrolled plans", "data-scroll": "plans" },
        plans.length ? plans : remark("No plan has any of the selection."),
      ),
    ),
  ];
}
