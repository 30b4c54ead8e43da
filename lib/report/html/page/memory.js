// Address against time, for each of the costliest tags.

import { colourOf } from "page/colours.js";
import { choice, heading, html, remark, roving, svg, swatch } from "page/dom.js";
import { number, share, size } from "page/figures.js";
import { selectedCells } from "page/model.js";
import { columns, data, dimensions, samples, shortNameOf, THREAD } from "page/profile.js";
import { state, toggle } from "page/state.js";

// Of enum access_kind; the later ones have an address.
const CHASED = 2;

const MOST_PLOTS = 12;
const MOST_REGIONS = 4;
/** Addresses that are further apart than this are always in different regions. */
const WIDEST_GAP = 2 ** 26;
const PLOT = { width: 300, height: 150, chase: 22, gap: 4, bar: 6 };

/** @typedef {{slice: number, kind: number, address: number, process: number}} Access */

/** The accesses in the selection, by the value that they are grouped under; minor ones aside. */
function findAccesses() {
  const cells = new Set(selectedCells());
  const [from, until] = state.range ?? [0, data.slices];
  /** @type {Map<number, Access[]>} */
  const groups = new Map();

  for (let i = 0; i < data.accesses.length; i += 4) {
    const [cell, slice, kind, address] = data.accesses.slice(i, i + 4);
    if (!cells.has(cell) || slice < from || slice >= until) continue;
    const value = columns[state.grouping][cell];
    const process = dimensions[THREAD].values[columns[THREAD][cell]].process ?? 0;
    if (!groups.has(value)) groups.set(value, []);
    groups.get(value)?.push({ slice, kind, address, process });
  }
  const ranked = [...groups].sort(([, a], [, b]) => b.length - a.length);
  return ranked.filter(([, group]) => group.length >= ranked[0][1].length / 20);
}

/**
 * Splits accesses where there is a gap of far more than the usual distance between them, so that
 * the empty space does not squeeze each array into a line.
 * @param {Access[]} accesses
 */
function findRegions(accesses) {
  const sorted = accesses.toSorted((a, b) => a.process - b.process || a.address - b.address);
  const gaps = sorted.map(({ address }, i) => (i ? address - sorted[i - 1].address : 0));
  const usual = gaps.filter((gap) => gap > 0).sort((a, b) => a - b);
  const widest = Math.min(
    WIDEST_GAP,
    Math.max(2 ** 16, 100 * (usual[Math.floor(usual.length * 0.75)] ?? 0)),
  );
  /** @type {Access[][]} */
  const regions = [];

  for (const [i, access] of sorted.entries()) {
    if (!i || gaps[i] > widest || access.process !== sorted[i - 1].process) regions.push([]);
    regions[regions.length - 1].push(access);
  }
  const kept = regions.toSorted((a, b) => b.length - a.length).slice(0, MOST_REGIONS);
  return regions.filter((region) => kept.includes(region) && region.length >= accesses.length / 50);
}

/** @type {(accesses: Access[], x: (slice: number) => number, y: (address: number) => number) => string} */
const dots = (accesses, x, y) =>
  [
    ...new Set(
      accesses.map(({ slice, address }) => `M${x(slice).toFixed(0)} ${y(address).toFixed(0)}h0`),
    ),
  ].join("");

/**
 * Bars for the part of the accesses, at each time, that followed a pointer.
 * @type {(accesses: Access[], x: (slice: number) => number) => string}
 */
function bars(accesses, x) {
  const parts = Array.from({ length: PLOT.width / PLOT.bar }, () => ({ all: 0, chased: 0 }));
  for (const { slice, kind } of accesses) {
    const column = parts[Math.floor(x(slice) / PLOT.bar)];
    column.all++;
    column.chased += Number(kind === CHASED);
  }
  const tallest = PLOT.chase - PLOT.gap;
  return parts
    .map(({ all, chased }, i) =>
      chased
        ? `M${i * PLOT.bar} ${tallest}v${(-tallest * chased) / all}h${PLOT.bar - 1}V${tallest}z`
        : "",
    )
    .join("");
}

/** @type {(regions: Access[][], chased: Access[], all: Access[], colour: string) => SVGElement} */
function plot(regions, chased, all, colour) {
  const first = all.reduce((least, { slice }) => Math.min(least, slice), Infinity);
  const last = all.reduce((most, { slice }) => Math.max(most, slice), 0);
  /** @param {number} slice */
  const x = (slice) => 3 + ((PLOT.width - 6) * (slice - first)) / (last - first || 1);
  const weight = regions.reduce((total, region) => total + Math.sqrt(region.length), 0);
  let bottom = PLOT.height;

  const bands = regions.flatMap((region) => {
    const low = region[0].address;
    const span = region[region.length - 1].address - low;
    const height = ((PLOT.height - PLOT.chase) * Math.sqrt(region.length)) / weight - PLOT.gap;
    const base = bottom - 2;
    bottom -= height + PLOT.gap;
    return [
      svg(
        "rect",
        { y: base + 2 - height, width: PLOT.width, height },
        svg("title", {}, `${size(span)} from 0x${low.toString(16)}`),
      ),
      svg("path", {
        class: "addresses",
        d: dots(
          region,
          x,
          (address) => base - (height - 4) * (span ? (address - low) / span : 0.5),
        ),
        style: `stroke:${colour}`,
      }),
      svg("text", { x: 3, y: base + 12 - height }, span ? size(span) : "one address"),
    ];
  });
  return svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${PLOT.width} ${PLOT.height}` },
    bands,
    chased.length > 0 && svg("path", { class: "chased", d: bars(all, x) }),
  );
}

/** @param {[number, Access[]]} group */
function figure([value, accesses]) {
  const { grouping } = state;
  const known = accesses.filter(({ kind }) => kind > CHASED);
  const chased = accesses.filter(({ kind }) => kind === CHASED);
  const regions = findRegions(known);
  const hidden = known.length - regions.flat().length;
  const coverage = [
    `addresses for ${share(known.length, accesses.length)} of ${number(accesses.length)} samples`,
    hidden > 0 && `${number(hidden)} lie elsewhere`,
    chased.length > 0 && `${share(chased.length, accesses.length)} follow a pointer`,
  ];

  return html(
    "figure",
    choice(`plot ${value}`, state.selected.get(grouping) === value, () => toggle(grouping, value)),
    html("figcaption", {}, swatch(colourOf(grouping, value)), shortNameOf(grouping, value)),
    plot(regions, chased, accesses, colourOf(grouping, value, "ink")),
    remark(coverage.filter((part) => part).join("; ")),
  );
}

export function drawMemory() {
  if (!samples || !data.hasTimes) return [];
  if (!data.accesses.length)
    return [
      heading("Memory", remark("'tagprof record --memory' finds the addresses that samples use.")),
    ];

  const thinned = data.accessInterval > 1 ? ` One sample in ${data.accessInterval} is used.` : "";
  return [
    heading(
      "Memory",
      remark(
        `Address against time, over each one's own span: a scan slopes, a hash table is a cloud. Red bars are the loads that overwrote their own address, as a pointer chase does.${thinned}`,
      ),
    ),
    roving(html("div", { class: "plots" }, findAccesses().slice(0, MOST_PLOTS).map(figure))),
  ];
}
