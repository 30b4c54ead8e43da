// Usage: node browse.js BROWSER SCENARIO FILE
// Runs a scenario in the chromium or firefox-esr on the PATH. It fails too if the page has an error,
// or asks for anything from a network. Playwright after 1.62 needs more than Firefox ESR 153 has.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";
import * as calls from "./calls.js";
import * as moving from "./moving.js";
import * as scenarios from "./scenarios.js";
import { drawn } from "./steps.js";

const [program, name, file] = process.argv.slice(2);
const executablePath = execFileSync("which", [program]).toString().trim();
const browser = await (program === "chromium"
  ? chromium.launch({ executablePath })
  : firefox.launch({ executablePath, channel: "moz-firefox" }));
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
const faults = [];

try {
  page.on("pageerror", (error) => faults.push(error.stack));
  if (file.endsWith(".html")) {
    page.on("console", (message) => faults.push(message.text()));
    page.on(
      "request",
      (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()),
    );
    await page.goto(pathToFileURL(file).href);
    await drawn(page);
  }
  await new Map(Object.entries({ ...scenarios, ...calls, ...moving })).get(name)(page, file);
} finally {
  await browser.close();
  assert.deepEqual(faults, []);
}
