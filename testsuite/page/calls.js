// The flame graph, callers and callees, and differences. The numbers are those of inputs/paths.c.
import assert from "node:assert/strict";
import {
  assertHas,
  chooseRow,
  press,
  reportedRows,
  rows,
  samples,
  texts,
  written,
} from "./steps.js";

/** NAME=AMOUNT for each frame in a row of the flame graph. */
const frames = (page, depth) =>
  page
    .locator("#flames [data-frame]")
    .evaluateAll(
      (boxes, wanted) =>
        boxes
          .filter(({ dataset }) => dataset.key.split(",").length === wanted + 1)
          .map(({ title }) => title.replace(/\n.*: ([\d,]+).*/, "=$1")),
      depth,
    );
const frame = (page, name) => page.locator(`#flames [title^="${name}\\a "]`);
const links = async (page, side) =>
  (await page.locator(`#calls .${side} tbody tr`).allInnerTexts()).map((each) =>
    each.trim().replace(/\s+/g, " "),
  );

export async function flames(page) {
  assert.deepEqual(await frames(page, 0), ["sort=30", "scan=20"]);
  assert.equal(await frame(page, "descend").count(), 4);
  await press(page, "#flames", "Collapse recursion");
  assert.equal(await frame(page, "descend").count(), 1);

  await frame(page, "leaf").first().click();
  await press(page, "#flames", "Focus");
  assert.equal(await samples(page), 45);
  assert.deepEqual(await frames(page, 1), ["leaf=25", "leaf=20"]);
  assert.deepEqual(await rows(page), ["sort=25", "scan=20"]);
  await press(page, "#selection", "Clear");

  await press(page, "#flames", "Inverted");
  assert.deepEqual(await frames(page, 0), ["touch_page=50"]);
  assert.deepEqual(await frames(page, 3), ["leaf=45", "descend=5"]);
  await frame(page, "leaf").click();
  assert.deepEqual(await frames(page, 4), ["right=25", "left=20"]);
  await press(page, "#flames", "Hide");
  assert.deepEqual(await frames(page, 3), ["right=25", "left=20", "descend=5"]);
  assert.equal(await samples(page), 50);
}

export async function callers(page, file) {
  const reported = reportedRows(file);
  /** The samples are those of the report, which has the faults of the start too. */
  const link = (caller, callee, calls, shown) => {
    const { total } = reported.find(({ key }) => key.caller === caller && key.function === callee);
    return `${total.samples} ${calls} ${shown}`;
  };
  const shown = async (side) => (await links(page, side)).map((each) => each.replace(/^\S+ /, ""));

  await press(page, "#table", "function");
  const inclusive = (await rows(page, "with callees")).map((each) => each.split(" · ")[0]);
  for (const name of ["left", "right", "leaf", "faults", "touch_page"]) {
    const edges = reported.filter(({ key }) => key.function === name);
    const total = edges.reduce((all, edge) => all + edge.total.samples, 0);
    assert.ok(inclusive.includes(`${name}=${total}`), name);
  }
  assert.ok((await rows(page)).includes("touch_page=50"));

  await page.getByRole("searchbox", { name: "Search" }).fill("LEAF");
  assert.equal(await page.locator("#flames .found").count(), 2);
  await page.keyboard.press("Enter");
  assert.deepEqual(
    (await shown("callers")).sort(),
    [link("right", "leaf", 5, "right"), link("left", "leaf", 2, "left")].sort(),
  );
  await page.locator("#calls .callers tr", { hasText: "right" }).click();
  assert.deepEqual((await shown("callees")).slice(0, 2), [
    link("right", "leaf", 5, "leaf"),
    link("right", "descend", 1, "descend"),
  ]);
  await page.locator("#calls .callees tr", { hasText: "leaf" }).click();

  await page.getByRole("searchbox", { name: "Search" }).fill("scan");
  await page.locator(".result", { hasText: /scanstep$/ }).click();
  assert.deepEqual(await shown("callers"), [link("left", "leaf", 2, "left")]);
}

export async function imported(page) {
  assert.deepEqual(await frames(page, 1), ["work=6"]);
  assert.deepEqual(await frames(page, 2), ["work=4"]);
  await chooseRow(page, "work");
  assert.deepEqual(await links(page, "callers"), ["60.0% 6 main", "40.0% 4 work"]);
}

/** Of inputs/views.c, with 100 rounds and then 300 and a new line above them. */
export async function differences(page, file) {
  const { before, after } = reportedRows(file).find(
    ({ key }) => key.function === "quarters",
  ).instructions;

  await press(page, "#table", "function");
  assert.equal((await rows(page, "change"))[0], `quarters=+${written(after - before)}`);
  assert.equal((await rows(page, "before"))[0], `quarters=${written(before)}`);
  assert.ok(
    (await frame(page, "quarters").getAttribute("title")).includes(
      `${written(before)} → ${written(after)} instructions`,
    ),
  );
  assert.match(await frame(page, "quarters").getAttribute("style"), /--warm/);

  const [old, now, , was, line] = await texts(page, "#code tr:has-text('sink = i') td");
  assert.equal(3 * old.replace(",", ""), Number(now.replace(",", "")));
  assert.equal(line - was, 1);

  await page.getByLabel("Size by").selectOption("samples");
  assert.equal((await rows(page, "after")).filter((each) => each === "touch_page=100").length, 1);
  await assertHas(page, "h1", /tagprof diff/);
}
