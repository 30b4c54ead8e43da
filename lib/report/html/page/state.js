// What is selected and how it is shown. The page's address has it all, by name, so that a reload
// keeps it, Back undoes a step, and a link leads to the same view.
import {
  data,
  dimensions,
  FUNCTION,
  instructions,
  isDiff,
  metrics,
  valueNamed,
} from "page/profile.js";

/** @typedef {import("page/profile.js").Metric} Metric */

const unselected = () => ({
  /** @type {Map<number, number>} The value that is selected in some dimensions. */
  selected: new Map(),
  /** @type {[from: number, until: number] | null} In slices. */
  range: null,
  /** If not 0, only the stacks that have this function are selected. */
  focus: 0,
  /** @type {number[]} Functions that the flame graph leaves out. */
  hidden: [],
  /** @type {Choice[]} The frames that lead to the one that fills the flame graph. */
  zoom: [],
  /** The function whose calls and code are shown, if not the costliest. */
  subject: 0,
  /** The compiled function that Code stays with. */
  listing: 0,
});

const initial = () => ({
  ...unselected(),
  /** The dimension that the table, the timeline's colours and the memory plots go by. */
  grouping: 0,
  metric:
    metrics.find(({ isChosen }) => isChosen) ??
    (isDiff && !instructions?.isEstimate ? instructions : undefined) ??
    metrics[0],
  isInverted: false,
  collapsesRecursion: false,
  foldsFindings: false,
});

export const state = initial();

const FLAGS = /** @type {const} */ ([
  ["isInverted", "inverted"],
  ["collapsesRecursion", "collapse"],
  ["foldsFindings", "fold"],
]);

/**
 * No level can be called so, and a level may be called what another key is.
 * @param {number} dimension
 */
function keyOf(dimension) {
  const { kind, name } = dimensions[dimension];
  return kind === "level" || kind === "plan" ? `${kind}.${name}` : kind;
}

/** @param {string | null} key */
const dimensionWithKey = (key) => dimensions.findIndex((_, each) => keyOf(each) === key);

/**
 * The nodes of a plan can have the same name.
 * @type {(dimension: number, value: number) => string}
 */
const wordOf = (dimension, value) =>
  dimensions[dimension].kind === "plan"
    ? String(value)
    : (dimensions[dimension].values[value].name ?? "");

/** @type {(key: string, word: string) => Choice[]} Nothing if the page has no such value. */
function choiceOf(key, word) {
  const dimension = dimensionWithKey(key);
  const value =
    dimensions[dimension]?.kind === "plan" ? Number(word) : valueNamed(dimension, word || null);
  return dimensions[dimension]?.values[value] ? [[dimension, value]] : [];
}

function address() {
  const words = new URLSearchParams();

  for (const [dimension, value] of state.selected)
    words.append(keyOf(dimension), wordOf(dimension, value));
  if (state.range) words.append("slices", state.range.join("-"));
  if (state.grouping) words.append("by", keyOf(state.grouping));
  if (state.metric !== initial().metric) words.append("metric", state.metric.name);
  for (const key of /** @type {const} */ (["focus", "subject"]))
    if (state[key]) words.append(key, wordOf(FUNCTION, state[key]));
  for (const value of state.hidden) words.append("hide", wordOf(FUNCTION, value));
  for (const [dimension, value] of state.zoom)
    words.append(`zoom.${keyOf(dimension)}`, wordOf(dimension, value));
  if (state.listing) words.append("code", String(state.listing));
  for (const [flag, word] of FLAGS) if (state[flag]) words.append(word, "");
  return `#${words}`;
}

function readAddress() {
  const words = new URLSearchParams(location.hash.slice(1));
  /** @param {string} key */
  const functions = (key) =>
    words
      .getAll(key)
      .map((name) => valueNamed(FUNCTION, name))
      .filter((value) => value > 0);
  const [from, until] = (words.get("slices") ?? "").split("-").map(Number);

  Object.assign(state, initial());
  state.selected = new Map([...words].flatMap(([key, word]) => choiceOf(key, word)));
  state.zoom = [...words].flatMap(([key, word]) =>
    key.startsWith("zoom.") ? choiceOf(key.slice("zoom.".length), word) : [],
  );
  state.range = from < until && until <= data.slices ? [from, until] : null;
  state.grouping = Math.max(0, dimensionWithKey(words.get("by")));
  state.metric = metrics.find(({ name }) => name === words.get("metric")) ?? state.metric;
  state.focus = functions("focus")[0] ?? 0;
  state.subject = functions("subject")[0] ?? 0;
  state.hidden = functions("hide");
  state.listing = Number(words.get("code")) || 0;
  for (const [flag, word] of FLAGS) state[flag] = words.has(word);
}

const announce = () => document.dispatchEvent(new Event("view"));

/**
 * Code follows a new selection or subject, unless the change says which function it is to show.
 * @param {Partial<typeof state>} changes
 */
export function change(changes) {
  const movesCode = ["selected", "subject", "focus"].some((key) => key in changes);

  Object.assign(state, movesCode && { listing: 0 }, changes);
  if (address() !== (location.hash || "#")) history.pushState(null, "", address());
  announce();
}

export const clear = () => change(unselected());

export const hasSelection = () =>
  Boolean(state.selected.size || state.range || state.focus) ||
  Boolean(state.hidden.length || state.zoom.length || state.subject);

/**
 * Selects a value, or lets go of it if it is selected.
 * @type {(dimension: number, value: number, changes?: Partial<typeof state>) => void}
 */
export function toggle(dimension, value, changes = {}) {
  const selected = new Map(state.selected);
  if (selected.get(dimension) === value) selected.delete(dimension);
  else selected.set(dimension, value);
  change({ selected, ...(dimension === FUNCTION && { subject: 0 }), ...changes });
}

/** @param {number[]} leftOut */
export const selectionWithout = (leftOut) =>
  new Map([...state.selected].filter(([dimension]) => !leftOut.includes(dimension)));

history.scrollRestoration = "manual";
readAddress();
addEventListener("popstate", () => {
  readAddress();
  announce();
});
