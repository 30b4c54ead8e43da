// Draws a directed graph in layers, after Sugiyama: rank the nodes, give each long edge a
// waypoint in every layer that it crosses, and sort each layer by its neighbours' positions.
import { svg } from "page/dom.js";

/** @typedef {{from: number, to: number, attributes: import("page/dom.js").Attributes, title?: string}} GraphEdge */
/** @typedef {{x: number, rank: number, width: number, above: Spot[], below: Spot[]}} Spot */

const MARGIN = 30;
const GAP = { across: 14, down: 22 };
const SWEEPS = 8;

/**
 * Each node lies below all that lead to it, cycles aside.
 * @type {(nodes: number[], edges: GraphEdge[]) => Map<number, number>}
 */
function rank(nodes, edges) {
  /** @type {number[]} */
  const order = [];
  const seen = new Set();
  /** @param {number} node */
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const edge of edges) if (edge.from === node) visit(edge.to);
    order.unshift(node);
  };
  const ranks = new Map();

  nodes.forEach(visit);
  for (const node of order) {
    const before = edges.filter(({ from, to }) => to === node && ranks.has(from));
    ranks.set(node, Math.max(0, ...before.map(({ from }) => ranks.get(from) + 1)));
  }
  // A source moves down to its first user.
  for (const node of nodes) {
    const after = edges.filter(({ from }) => from === node).map(({ to }) => ranks.get(to) - 1);
    if (after.length && !edges.some(({ to }) => to === node)) ranks.set(node, Math.min(...after));
  }
  return ranks;
}

/** @type {(layer: Spot[], side: "above" | "below") => void} */
function place(layer, side) {
  for (const spot of layer)
    if (spot[side].length)
      spot.x = spot[side].reduce((all, { x }) => all + x, 0) / spot[side].length;
  layer.sort((a, b) => a.x - b.x);

  let edge = -Infinity;
  let pushed = 0;
  for (const spot of layer) {
    const x = Math.max(spot.x, edge + spot.width / 2);
    pushed += x - spot.x;
    spot.x = x;
    edge = x + spot.width / 2 + GAP.across;
  }
  for (const spot of layer) spot.x -= pushed / layer.length;
}

/** @type {(nodes: number[], edges: GraphEdge[], width: number) => {spots: Map<number, Spot>, routes: Spot[][], layers: Spot[][]}} */
function layOut(nodes, edges, width) {
  /** @type {Spot[][]} */
  const layers = [];
  /** @type {(at: number, room: number) => Spot} */
  const add = (at, room) => {
    const spot = { x: 0, rank: at, width: room, above: [], below: [] };
    layers[at] = [...(layers[at] ?? []), spot];
    return spot;
  };
  const ranks = rank(nodes, edges);
  const spots = new Map(nodes.map((node) => [node, add(ranks.get(node) ?? 0, width)]));
  const routes = edges.map(({ from, to }) => {
    const ends = /** @type {Spot[]} */ ([spots.get(from), spots.get(to)]);
    const [top, bottom] = ends.toSorted((a, b) => a.rank - b.rank);
    const route = [top];
    for (let at = top.rank + 1; at <= bottom.rank; at++) {
      const spot = at === bottom.rank ? bottom : add(at, 0);
      route[route.length - 1].below.push(spot);
      spot.above.push(route[route.length - 1]);
      route.push(spot);
    }
    return top === ends[0] ? route : route.reverse();
  });

  for (let sweep = 0; sweep <= SWEEPS; sweep++)
    for (const layer of sweep % 2 ? layers.toReversed() : layers)
      place(layer ?? [], sweep % 2 ? "below" : "above");
  return { spots, routes, layers };
}

/**
 * An edge that leads up keeps to the right of its nodes' middles, clear of those that lead down.
 * @type {(route: Spot[], height: number) => string}
 */
function curve(route, height) {
  const [first] = route;
  const step = height + GAP.down;
  if (route.length === 1)
    return `M${first.x + first.width / 2} ${first.rank * step + height - 8}c28 12 28 ${4 - height} 0 ${16 - height}`;

  const isUp = route[1].rank < first.rank;
  const points = route.map((spot) => ({
    x: spot.x + (isUp ? spot.width / 3 : 0),
    enter: spot.rank * step + (isUp ? height : 0),
    leave: spot.rank * step + (isUp ? 0 : height),
  }));
  const pieces = points.slice(1).map((to, i) => {
    const middle = (points[i].leave + to.enter) / 2;
    const tip = to.enter + (isUp ? 5 : -5);
    return `C${points[i].x} ${middle} ${to.x} ${middle} ${to.x} ${tip}V${i + 2 < points.length ? to.leave : to.enter}`;
  });
  return `M${points[0].x} ${points[0].leave}${pieces.join("")}`;
}

/** @type {(nodes: Map<number, SVGElement>, edges: GraphEdge[], box: {width: number, height: number}) => SVGElement} */
export function drawGraph(nodes, edges, box) {
  const { spots, routes, layers } = layOut([...nodes.keys()], edges, box.width);
  const left = Math.min(...layers.flat().map(({ x, width }) => x - width / 2)) - MARGIN / 3;
  const width = Math.max(...layers.flat().map((spot) => spot.x + spot.width / 2)) + MARGIN - left;
  const height = layers.length * (box.height + GAP.down) - GAP.down + 8;
  const arrow = {
    id: "arrow",
    markerUnits: "userSpaceOnUse",
    markerWidth: 7,
    markerHeight: 8,
    refX: 6,
    refY: 4,
    orient: "auto",
  };

  for (const [node, { x, rank: at }] of spots)
    nodes
      .get(node)
      ?.setAttribute(
        "transform",
        `translate(${x - box.width / 2} ${at * (box.height + GAP.down)})`,
      );
  return svg(
    "svg",
    {
      class: "graph",
      style: `width:clamp(${0.7 * width}px, 100%, ${width}px)`,
      viewBox: `${left} -4 ${width} ${height}`,
    },
    svg("marker", arrow, svg("path", { d: "M0 0L7 4L0 8z" })),
    edges.map(({ attributes, title }, i) =>
      svg(
        "path",
        { ...attributes, d: curve(routes[i], box.height) },
        title && svg("title", {}, title),
      ),
    ),
    [...nodes.values()],
  );
}

/**
 * A node's box, with a bar for its PART of the cost.
 * @type {(box: {width: number, height: number}, part: number, lines: string[], title: string, attributes: import("page/dom.js").Attributes) => SVGElement}
 */
export function graphNode(box, part, lines, title, attributes) {
  const room = Math.floor(box.width / 6.4);
  return svg(
    "g",
    { role: "button", ...attributes },
    svg("title", {}, title),
    svg("rect", { ...box, rx: 5, style: `--heat:${Math.round(100 * Math.sqrt(part || 0))}%` }),
    lines.map((line, i) =>
      svg(
        "text",
        { x: box.width / 2, y: 15 + 14 * i },
        line.length > room ? `${line.slice(0, room - 1)}…` : line,
      ),
    ),
  );
}
