// Finding one's way about the page: its address, what stays put, and small windows.
import assert from "node:assert/strict";
import { assertHas, chooseRow, drawn, press, row, rows, texts } from "./steps.js";

async function back(page) {
  await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("popstate", resolve, { once: true });
        history.back();
      }),
  );
}

/** Clicks something, which then has not moved. */
async function clickStill(page, target, clickCount = 1) {
  await target.scrollIntoViewIfNeeded();
  const before = await target.boundingBox();
  await page.mouse.click(before.x + before.width / 2, before.y + before.height / 2, { clickCount });
  assert.ok(Math.abs((await target.boundingBox()).y - before.y) < 1);
}

/** Of inputs/views.c. */
export async function address(page) {
  await chooseRow(page, "Q1");
  await press(page, "#table", "operator");
  await chooseRow(page, "Join");
  await page.getByLabel("Size by").selectOption("instructions");
  const chips = ["query: Q1 ×", "operator: Join ×"];

  await page.reload();
  await drawn(page);
  assert.deepEqual(await texts(page, ".chip"), chips);
  assert.equal(await page.getByLabel("Size by").inputValue(), "instructions");
  await press(page, "#selection", "Clear");
  assert.deepEqual(await texts(page, ".chip"), []);
  await back(page);
  assert.deepEqual(await texts(page, ".chip"), chips);
  await back(page);
  await back(page);
  assert.deepEqual(await texts(page, ".chip"), ["query: Q1 ×"]);

  await page.goto(page.url().replace(/#.*/, "?#level.query=Q2&by=level.operator&function=absent"));
  await drawn(page);
  assert.deepEqual(await rows(page), ["Sort=45", "Join=15"]);
}

/** Of inputs/views.c. */
export async function ranges(page) {
  const [from, to] = ["from", "to"].map((name) => page.getByRole("spinbutton", { name }));
  const type = async (text) => {
    await page.keyboard.press("Control+a");
    await page.keyboard.type(text);
    await page.keyboard.press("Tab");
  };

  await from.focus();
  await type("0.2");
  await type("0.4");
  await from.focus();
  await type("0.6");
  await type("0.8");
  assert.deepEqual([await from.inputValue(), await to.inputValue()], ["0.6", "0.8"]);
  await assertHas(page, ".chip", /^(59\d|60\d) ms to (79\d|80\d) ms/);
  await to.focus();
  await page.keyboard.press("Escape");
  assert.deepEqual(await texts(page, ".chip"), []);

  const band = await page.locator(".all .band", { hasText: "Q2" }).boundingBox();
  await page.mouse.click(band.x + band.width - 2, band.y + band.height - 1);
  assert.deepEqual(await texts(page, ".chip"), ["query: Q2 ×"]);

  await page.keyboard.press("Escape");
  await press(page, "#timeline", "thread");
  await press(page, "#icicle", "Q2");
  assert.equal((await texts(page, ".chip")).length, 2);
  await press(page, "#icicle", "Q2");
  assert.match((await texts(page, ".chip")).join(), /^thread: \d+ ×$/);
}

/** Of inputs/views.c. */
export async function staying(page) {
  const shown = () => page.locator("#code option:checked").textContent();
  const line = (text) => page.locator("#code .pane:nth-child(1) tr", { hasText: text });

  await clickStill(page, row(page, "Q1").locator(".name"), 2);
  await chooseRow(page, "Q2");
  await press(page, "#table", "function");
  await row(page, "touch_page").locator(".onward").click();
  assert.ok((await page.locator("#code").boundingBox()).y < 200);
  await assertHas(page, "#total", /^60 samples, 60 instructions/);

  // This line has no samples, and is of another function than the one selected.
  await clickStill(page, line("munmap"));
  await assertHas(page, "#code [aria-current=true]", /munmap/);
  assert.match(await shown(), / faults/);

  await page.keyboard.press("Escape");
  await page.locator("#code select").selectOption({ label: "0.0% quarters" });
  await clickStill(page, line("sink = i"));
  await page.getByLabel("Size by").selectOption("instructions");
  await page.getByLabel("Size by").selectOption("samples");
  assert.match(await shown(), / quarters/);
}

/** Of a program whose library took page faults. */
export async function uncounted(page) {
  await press(page, "#table", "function");
  await chooseRow(page, "_dl_");
  await assertHas(page, "#total", /instructions unknown/);
}

/** Of 100 timers, called step_1 and so on. */
export async function scrolling(page) {
  await clickStill(page, row(page, /^step_40$/).locator(".name"));
  assert.deepEqual(await texts(page, ".chip"), ["function: step_40 ×"]);
  for (let i = 0; i < 30; i++) await page.keyboard.press("ArrowUp");

  const header = await page.locator("#table th").first().boundingBox();
  await assertHas(page, ":focus", /step_70/);
  assert.ok((await page.locator(":focus").boundingBox()).y >= header.y + header.height - 1);
}

/** Of inputs/views.c. */
export async function narrow(page) {
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 720 });
    await press(page, "#table", "function");
    const name = await row(page, "touch_page").locator(".name").boundingBox();
    const cell = await row(page, "touch_page").locator(".text").boundingBox();

    assert.ok(name.x + name.width <= Math.min(width, cell.x + cell.width));
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
  }
}
