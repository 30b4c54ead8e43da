// The profile, unpacked. A cell is a combination of the dimensions' values, an instruction and a
// call stack; each metric has an amount for each cell.

/** @returns {Promise<Data>} */
async function read() {
  const given = JSON.parse(document.getElementById("data")?.textContent ?? "");
  if (typeof given !== "string") return given;

  const letters = atob(given);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
}

export const data = await read();
export const { dimensions } = data;
/** A recording that has lost its code says why; timers never had any. */
export const hasCode = data.hasTimes || data.listings.some((each) => each && !each.absence);
export const isDiff = "headBefore" in data;

/** @param {Dimension["kind"]} kind */
const dimensionOf = (kind) => dimensions.findIndex((dimension) => dimension.kind === kind);

// The columns of a cell. The levels are those before FUNCTION. Two may be absent, and are then -1.
export const FUNCTION = dimensionOf("function");
export const LINE = dimensionOf("line");
export const BLOCK = dimensionOf("block");
export const THREAD = dimensionOf("thread");
export const RANK = dimensionOf("rank");
export const PHASE = dimensionOf("phase");
export const USER_LINE = dimensionOf("user-line");
export const WAIT = dimensionOf("wait");
export const LISTING = dimensions.length;
export const STACK = LISTING + 1;
export const ADDRESS = LISTING + 2;

/** The dimensions that say where in the code a cost is. */
export const CODE = [FUNCTION, LINE, BLOCK, USER_LINE];

/** @param {Steps} steps */
function numbersFrom(steps) {
  const numbers = new Float64Array(steps);
  for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
  return numbers;
}

/** @param {Steps} steps */
function indicesFrom(steps) {
  const indices = new Uint32Array(steps);
  for (let i = 1; i < indices.length; i++) indices[i] += indices[i - 1];
  return indices;
}

/** @type {(Uint32Array | Float64Array)[]} */
export const columns = data.cells.map((steps, column) =>
  column === ADDRESS ? numbersFrom(steps) : indicesFrom(steps),
);
/** @type {number[]} */
export const allCells = [];
for (let cell = 0; cell < columns[0].length; cell++) allCells.push(cell);

const callers = indicesFrom(data.callers);
const functions = indicesFrom(data.functions);
/** @type {number[][]} */
const stacks = new Array(callers.length + 1);

/**
 * The functions in a stack, the outermost first.
 * @param {number} stack
 */
export function functionsIn(stack) {
  if (!stacks[stack]) {
    const found = [];
    for (let at = stack; at; at = callers[at - 1]) found.push(functions[at - 1]);
    stacks[stack] = found.reverse();
  }
  return stacks[stack];
}

/**
 * For each stack, 1 if it has the function. A stack comes after its caller's.
 * @param {number} wanted
 */
export function stacksWith(wanted) {
  const has = new Uint8Array(stacks.length);
  for (let i = 0; i < callers.length; i++)
    has[i + 1] = functions[i] === wanted ? 1 : has[callers[i]];
  return has;
}

/**
 * Amounts, each of which arose evenly over some slices of time.
 * @typedef {{cells: Uint32Array, firsts: Uint32Array, lengths: Uint32Array, amounts: number[]}} Times
 * @type {(times: TimedAmounts) => Times}
 */
const timesFrom = ({ cells, firsts, lengths, amounts }) => ({
  cells: indicesFrom(cells),
  firsts: indicesFrom(firsts),
  lengths: indicesFrom(lengths),
  amounts,
});

/** @param {Amounts} given */
function amountsFrom(given) {
  const amounts = new Float64Array(allCells.length);
  const cells = indicesFrom(given.cells);
  for (let i = 0; i < cells.length; i++) amounts[cells[i]] = given.amounts[i];
  return amounts;
}

/** @type {Record<string, string | undefined>} */
const TITLES = {
  running_ns: "CPU time",
  runnable_ns: "waiting for a CPU",
  blocked_ns: "blocked",
  allocated_bytes: "bytes allocated",
  peak_bytes: "bytes at the peak",
  leaked_bytes: "bytes never freed",
  wall_ns: "timed tags' wall",
  cpu_ns: "timed tags' CPU",
};

/**
 * @typedef {About & {title: string, number: number, after: Float64Array, before?: Float64Array, times: Times[]}} Metric
 * @type {Metric[]}
 */
export const metrics = data.metrics
  .map(({ about, after, before, times }, number) => ({
    ...about,
    name: about.knowsOnly === "tags" ? `${about.name} by tag` : about.name,
    title: TITLES[about.name] ?? about.name,
    number,
    after: amountsFrom(after),
    before: isDiff ? amountsFrom(before) : undefined,
    times: times.cells.length ? [timesFrom(times)] : [],
  }))
  .filter(({ number }) =>
    [data.metrics[number].after, data.metrics[number].before].some(({ amounts }) =>
      amounts.some((each) => each),
    ),
  );

/** The time that threads ran or waited, unless they waited for work. */
function addWallTime() {
  const parts = metrics.filter(({ name }) => /^(running|runnable|blocked)_ns$/.test(name));
  const idle = dimensions[WAIT].values.findIndex(({ name }) => name === "idle");
  /** @param {number} cell */
  const isBusy = (cell) => columns[WAIT][cell] !== idle;
  /** @param {"after" | "before"} side */
  function added(side) {
    const sums = new Float64Array(allCells.length);
    for (const { [side]: amounts = [] } of parts)
      for (let cell = 0; cell < amounts.length; cell++)
        if (isBusy(cell)) sums[cell] += amounts[cell];
    return sums;
  }

  if (!parts.length) return;
  metrics.splice(metrics.indexOf(parts[0]), 0, {
    ...parts[0],
    name: "wall",
    title: "wall time",
    number: -1,
    isChosen: false,
    after: added("after"),
    before: isDiff ? added("before") : undefined,
    times: parts
      .flatMap((part) => part.times)
      .map((times) => ({
        ...times,
        amounts: times.amounts.map((amount, i) => (isBusy(times.cells[i]) ? amount : 0)),
      })),
  });
}
if (WAIT >= 0) addWallTime();

export const instructions = metrics.find(({ kind }) => kind === "instructions");
export const samples = metrics.find(({ kind }) => kind === "samples");
export const liveBytes = timesFrom(data.liveBytes);

/** @param {number} slice */
export const timeOf = (slice) => data.start + (slice / data.slices) * data.length;

/** @param {number} nanoseconds */
export const sliceAt = (nanoseconds) =>
  Math.max(0, Math.min(1, (nanoseconds - data.start) / data.length)) * data.slices;

/** @type {(dimension: number, value: number) => string} */
export const nameOf = (dimension, value) =>
  dimensions[dimension].values[value].name ?? `(no ${dimensions[dimension].name})`;

/** Those before a class and its member. */
const OUTER_SCOPES = /^(?:(?:\(anonymous namespace\)|\w+)::)+(?=[\w<…>]+::[^:]*$)/;

/**
 * The same, without a file's folder or most of a long C++ name.
 * @type {(dimension: number, value: number) => string}
 */
export function shortNameOf(dimension, value) {
  const name = dimensions[dimension].values[value].short ?? nameOf(dimension, value);
  if (dimension === FUNCTION) return name.replace(OUTER_SCOPES, "");
  return dimension === LINE || dimension === USER_LINE
    ? name.slice(name.lastIndexOf("/") + 1)
    : name;
}

/**
 * The value that has a name, or -1.
 * @type {(dimension: number, name: string | null) => number}
 */
export const valueNamed = (dimension, name) =>
  dimensions[dimension]?.values.findIndex((value) => value.name === name) ?? -1;
