// What the tests do with each view in a browser. The numbers are those of inputs/views.c.
import assert from "node:assert/strict";

import {
  assertHas,
  chooseRow,
  drawn,
  press,
  reportedRows,
  row,
  rows,
  samples,
  texts,
  written,
} from "./steps.js";

export async function selecting(page) {
  await press(page, "#table", "function");
  await chooseRow(page, "touch_page");
  assert.equal(await samples(page), 100);
  await press(page, "#table", "operator");
  assert.deepEqual((await rows(page)).sort(), ["Join=45", "Scan=10", "Sort=45"]);
  assert.deepEqual(await texts(page, "#dataflow g text"), [
    "Scan",
    "10.0%",
    "Join",
    "45.0%",
    "Sort",
    "45.0%",
  ]);
  assert.equal(await page.locator("#dataflow .edge").count(), 2);

  await page.locator("#dataflow g", { hasText: "Join" }).click();
  assert.deepEqual(await texts(page, "#icicle .boxes:nth-child(2) button"), ["Q166.7%", "Q233.3%"]);
  await press(page, "#icicle", "Q2");
  assert.deepEqual(await texts(page, "#icicle .boxes:nth-child(2) button"), ["Q2100.0%"]);
  assert.deepEqual(await texts(page, "#timeline .legend button"), ["Join"]);
  await page.keyboard.press("Escape");
  await assertHas(page, "#selection", /Everything/);
}

export async function timeline(page) {
  await page.locator(".overlay").scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator(".overlay").boundingBox();
  assert.equal(await page.locator(".mark").count(), 1);
  await page.mouse.move(x + width / 2, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width + 9, y + 5);
  await page.mouse.up();
  assert.deepEqual(await rows(page), ["Q2=60"]);
  assert.doesNotMatch(await page.textContent("#total"), /instructions/);

  await page.keyboard.press("Escape");
  await page.getByRole("spinbutton", { name: "to" }).fill("0.9");
  await page.keyboard.press("Enter");
  assert.deepEqual(await rows(page), ["Q1=40"]);
  await press(page, "#selection", " to ");
  await press(page, "#timeline", "thread");
  assert.deepEqual(await rows(page), ["Q2=60"]);
  await page.keyboard.press("Escape");
  await press(page, "#timeline", "load");
  assert.deepEqual(await rows(page), ["Q1=40"]);
}

export async function keyboard(page) {
  await press(page, "#table", "operator");
  await press(page, "#table th", "name");
  assert.deepEqual(await rows(page), ["Join=45", "Scan=10", "Sort=45"]);
  await page.keyboard.press("Enter");
  assert.deepEqual(await rows(page), ["Sort=45", "Scan=10", "Join=45"]);
  await page.getByRole("searchbox", { name: "Filter" }).fill("sc");
  assert.deepEqual(await rows(page), ["Scan=10"]);

  await page.goto(page.url().replace(/#.*/, ""));
  await drawn(page);
  await page.getByLabel("Size by").focus();
  for (const key of ["Tab", "ArrowRight", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await texts(page, ".chip"), ["query: Q1 ×", "operator: Join ×"]);
  assert.equal(await samples(page), 30);
  await assertHas(page, ":focus", /Join/);
  await assertHas(page, "#code .pane:nth-child(1) .hottest", /100.0%\s+30\s.*\*page = 1;/s);
  await assertHas(page, "#code .pane:nth-child(2) .hottest", /100.0%\s+30\s.*(mov|strb)/s);
}

export async function code(page) {
  await assertHas(page, "#head", /no samples/);
  await press(page, "#table", "function");
  await assertHas(page, "#table tbody tr:has-text('quarters')", /\s10\s+100.0%\s+↓\s*quarters/);
  await chooseRow(page, "quarters");
  await assertHas(page, "#code tr:has-text('sink = i')", /\s250\s/);
  await assertHas(page, "#code .pane:nth-child(2)", /taken 75.0%.*a loop of 101 rounds/s);

  const titles = (selector) => texts(page, `#code ${selector} title`);
  const hot = (await titles(".edge.hot")).map((title) => title.match(/: ([\d,]+),/)[1]);
  assert.deepEqual(hot.sort(), ["1,000", "1,000", "10", "750"]);
  // A loop and a branch are two cycles, and the way out and back in is the third.
  assert.ok([2, 3].includes((await titles(".counted")).length));
  await page.locator("#code g", { hasText: "250" }).click();
  await assertHas(page, "#code .pane:nth-child(2) [aria-current=true]", /\s250\s/);
}

/** Of inputs/following/trips.c. */
export async function following(page) {
  await press(page, "#table", "query");
  await chooseRow(page, "long");
  await press(page, "#table", "function");
  await assertHas(page, "#table tbody tr:has-text('scan')", /\s3\s+↓\s*scan/);
  await chooseRow(page, "scan");
  await assertHas(page, "#code tr:has-text('sink = i')", /\s30\s/);
  await assertHas(page, "#code .pane:nth-child(2)", /taken 90.0%.*a loop of 101 rounds/s);
  await press(page, "#table", "query");
  await chooseRow(page, "short");
  await assertHas(page, "#code tr:has-text('sink = i')", /\s100\s/);
  await assertHas(page, "#code .pane:nth-child(2)", /taken 50.0%.*a loop of 5(\.0+)? rounds/s);
}

export async function names(page) {
  await press(page, "#table", "function");
  await chooseRow(page, "touch_page");
  await press(page, "#table", "name");
  assert.deepEqual(await rows(page), ["two lines=5", "=1+1=4", '"x",y=3', "a;b=2", "</script>=1"]);
  assert.ok((await texts(page, "#dataflow text")).includes("</script>"));
  await page.keyboard.press("Escape");
  await press(page, "#table", "function");
  await chooseRow(page, /^main$/);
  await assertHas(page, "#code", /<img src=x onerror=/);
  assert.equal(await page.locator("img").count(), 0);

  const red = () =>
    page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  assert.ok((await red()) > 200);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await red()) < 50);
  await page.click("#theme");
  assert.ok((await red()) > 200);
}

export async function empty(page) {
  await assertHas(page, "#head", /no samples.*no counts.*no code was built with the plugin/s);
}

export async function sampled(page) {
  await assertHas(page, "#head", /no counts/);
  await assertHas(page, "#code", /faults.h is missing/);
  await assertHas(page, "#memory", /record --memory/);
  assert.deepEqual(await rows(page), ["Q2=60", "Q1=40"]);
}

export async function memory(page) {
  const plot = (name) => `#memory figure:has(figcaption:text-is("${name}"))`;
  await assertHas(page, plot("hash"), /6\d(\.\d)? MiB.*addresses for [\d.]+% of/s);
  await assertHas(page, plot("chase"), /follow a pointer/);
  assert.equal(await page.locator(`${plot("scan")} .chased`).count(), 0);
  await page.click(plot("scan"));
  assert.equal(await page.locator("#memory figure").count(), 1);
}

export async function speedscope(page, file) {
  await page.goto(import.meta.resolve("speedscope/dist/release/index.html"));
  await page.setInputFiles("input[type=file]", file);
  await page.getByText("Sandwich").click();
  for (const name of ["name=</script>", "name=a;b", 'name="x",y', "name==1+1", "touch_page"])
    await page.getByText(name).waitFor();
}

export async function explanation(page) {
  await assertHas(page, "#explanation .finding", /^operator Gather <b>\n.*Estimated: .*% memory/s);
  await assertHas(page, "#explanation .advice", /the random accesses at bottlenecks.c:\d+ miss/);
  await assertHas(page, "#explanation .note", /tagprof calibrate/);

  await press(page, "#explanation", "operator Gather");
  assert.deepEqual(await texts(page, ".chip"), ["operator: Gather <b> ×"]);
  await press(page, "#table", "operator");
  await chooseRow(page, "(no operator)");
  assert.doesNotMatch(await page.innerText("#explanation"), /Gather|gather,/);
  await press(page, "#explanation", "Fold");
  assert.equal(await page.locator("#explanation .finding").count(), 0);
}

/** The table has the ratios of the JSON report, with their errors. */
export async function ratios(page, file) {
  const reported = reportedRows(file).filter((each) => each.per_instruction ?? each.per_count);

  assert.notEqual(reported.length, 0);
  await press(page, "#table", "function");
  for (const { key, per_instruction, per_count } of reported) {
    const [[event, { value, error }]] = Object.entries(per_instruction ?? per_count);
    const shown = await rows(page, `${event}/${per_instruction ? "instruction" : "call"}`);
    const [, figure, percent] = shown
      .find((each) => each.startsWith(`${key.function}=`))
      .split(/=| ±|%/);

    assert.ok(
      Math.abs(figure.replaceAll(",", "") / value - 1) < 0.01,
      `${key.function}: ${figure}, not ${value}`,
    );
    assert.ok(Math.abs(percent - (100 * error) / value) <= 1, `${key.function}: ±${percent}%`);
  }
}

export async function values(page) {
  await assertHas(page, "#values", /target at .*values.c:\d+.*75.0% twice \(150,000\)/s);
}

export async function ranks(page) {
  await assertHas(page, "header", /2 ranks/);
  await assertHas(page, "#selection", /40.0% imbalance/);
  assert.deepEqual(await texts(page, "#table tbody td:nth-last-child(2)"), ["50.0%", "0.0%"]);
  await press(page, "#table", "rank");
  assert.deepEqual(await texts(page, "#table .name"), ["1", "0"]);
  await page.locator("#table tbody tr").first().click();
  await assertHas(page, "#selection", /^70.0%/);
  assert.doesNotMatch(await page.innerText("#selection"), /imbalance/);
}

// The program is that of many-processes.bats, which was not sampled.
export async function folded(page) {
  await press(page, "#table", "function");
  await assertHas(page, "#table tbody tr:has-text('f1')", /\s45,450\s+↓\s*f1$/);
  await press(page, "#table", "thread");
  assert.deepEqual(await texts(page, "#table tbody tr"), []);
  await assertHas(page, "#table", /so many threads/);
}

/** Of examples/server.c. */
export async function resources(page, file) {
  const reported = reportedRows(file).filter(({ key }) => key.request);
  const UNITS = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };
  const assertTime = (text, nanoseconds) => {
    const [digits, unit] = text.split(" ");
    assert.ok(
      Math.abs((digits * UNITS[unit]) / nanoseconds - 1) <= 0.005,
      `${text}: ${nanoseconds}`,
    );
  };

  assert.equal(reported.length, 3);
  await page.getByLabel("Size by").selectOption("wall time");
  for (const { key, count, self, latency } of reported) {
    const timed = `#timed tbody tr:has-text("${key.request}")`;
    const [entries, ...times] = await texts(page, `${timed} .number`);
    const bars = await texts(page, `${timed} rect`);

    assert.equal(entries, written(count));
    for (const [i, each] of [self.wall_ns, self.cpu_ns, ...Object.values(latency)].entries())
      assertTime(times[i], each);
    assert.equal(
      bars.reduce((all, bar) => all + Number.parseInt(bar, 10), 0),
      count,
    );
    assertTime(
      await row(page, key.request).locator('[data-column="wall time"]').textContent(),
      self.running_ns + self.runnable_ns + self.blocked_ns,
    );
  }

  await page.getByLabel("Size by").selectOption("blocked");
  await chooseRow(page, "transfer");
  await assertHas(page, "#flames", /transfer.*pthread_mutex_lock/s);
  await assertHas(page, "#explanation", /waits for a lock at .*server.c/);
  await press(page, "#table", "wait");
  assert.deepEqual((await texts(page, "#timeline .legend button")).slice(0, 2).sort(), [
    "lock",
    "sleep",
  ]);

  await press(page, "#selection", "Clear");
  await page.getByLabel("Size by").selectOption("allocations");
  const allocations = reportedRows(file).reduce((all, { self }) => all + self.allocations, 0);
  await assertHas(page, "#total", new RegExp(` ${allocations} allocations`));
  assert.equal(await page.locator("#timeline .heap").count(), 1);
}

/** Of timers that have only amounts with callees. */
export async function overlapping(page) {
  assert.deepEqual(await rows(page, "with callees"), ["main=10 s", "solve=7 s"]);
  assert.doesNotMatch(await page.innerText("body"), /17 s|%/);
}

/** Of timers of which one has less than nothing. */
export async function negative(page) {
  await assertHas(page, "#total", /^5 s of/);
  assert.deepEqual(await rows(page, "self"), ["solve=120.0%", "main=-20.0%"]);
}

/** Of inputs/following/crowd.c, with 1,000 tags on 64 threads. */
export async function parted(page, file) {
  const { key, self } = reportedRows(file).find((each) => each.key.query);

  await assertHas(page, "#head", /so many tags/);
  await page.getByRole("searchbox", { name: "Filter" }).fill(key.query);
  assert.ok(
    (await rows(page, "instructions")).includes(`${key.query}=${written(self.instructions)}`),
  );
  await press(page, "#table", "function");
  assert.ok((await rows(page, "calls")).includes("leaf=96,000"));
}
