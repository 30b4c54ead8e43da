// Counts of calls and of runs, for the tags, thread and phase that are selected.
import { CODE, dimensions, FUNCTION } from "page/profile.js";
import { state } from "page/state.js";

/** @type {(choices: Choice[], wanted: Choice) => boolean} */
const has = (choices, [dimension, value]) =>
  choices.some((choice) => choice[0] === dimension && choice[1] === value);

/**
 * The selection, but for the code in it and for the tags that are written in the function: those
 * mark some of its instructions, which are shown among the rest.
 * @param {Listing} listing
 */
const choicesOfRuns = (listing) =>
  [...state.selected].filter(
    (choice) => !CODE.includes(choice[0]) && !has(listing.ownTags ?? [], choice),
  );

/** @param {Listing} listing */
export const runsFollowSelection = (listing) =>
  !state.range &&
  !state.focus &&
  choicesOfRuns(listing).every(([dimension]) => listing.runs && dimensions[dimension].hasOwnCounts);

/** @type {(edges: Edge[], block: number, runs: number) => number} */
function tripsOf(edges, block, runs) {
  const returns = edges.filter(([, to, , , leadsBack]) => leadsBack && to === block);
  const sum = returns.reduce((all, [, , count]) => (count < 0 ? Number.NaN : all + count), 0);
  return sum > 0 && runs > sum ? runs / (runs - sum) : 0;
}

/**
 * A listing with the counts of the selection, if it has them.
 * @type {(listing: Listing) => Listing}
 */
export function inSelection(listing) {
  const wanted = choicesOfRuns(listing);
  if (!wanted.length || !runsFollowSelection(listing)) return listing;

  /** @type {number[]} */
  const sums = [];
  for (const [choices, counts] of listing.runs ?? [])
    if (wanted.every((choice) => has(choices, choice)))
      for (let i = 0; i < counts.length; i += 2)
        sums[counts[i]] = (sums[counts[i]] ?? 0) + counts[i + 1];

  /** @type {(whole: number, number: number) => number} What is unknown stays so. */
  const part = (whole, number) => (whole < 0 ? whole : (sums[number] ?? 0));
  const edges = listing.edges.map(
    (edge) => /** @type {Edge} */ (edge.with(2, part(edge[2], edge[5]))),
  );
  const branches = new Map(edges.filter((edge) => edge[6]).map(([from, , count]) => [from, count]));

  return {
    ...listing,
    edges,
    blocks: listing.blocks.map(([whole, counter, trips], block) => [
      part(whole, block),
      counter,
      trips && tripsOf(edges, block, part(whole, block)),
    ]),
    instructions: listing.instructions.map(
      ([address, text, block, copy, whole, taken, isAdded, values, edge]) => [
        address,
        text,
        block,
        copy,
        part(whole, edge),
        taken >= 0 && sums[block] ? (branches.get(block) ?? 0) / sums[block] : -1,
        isAdded,
        values,
        edge,
      ],
    ),
  };
}

/**
 * The calls or entries of each value of a dimension under the selected tags. Nothing if something
 * other than tags is selected.
 * @param {number} dimension
 */
export function countsInSelection(dimension) {
  const wanted = [...state.selected].filter(([at]) => at !== dimension);
  /** @type {Map<number, number>} */
  const counts = new Map();
  if (state.range || state.focus || wanted.some(([at]) => at >= FUNCTION)) return counts;

  for (const [value, count, ...tags] of dimensions[dimension].countsByTags ?? [])
    if (wanted.every(([level, tag]) => tags[level] === tag))
      counts.set(value, (counts.get(value) ?? 0) + (count < 0 ? Number.NaN : count));
  return new Map([...counts].filter(([, count]) => count >= 0));
}
