// Usage: node browse.js SCENARIO FILE
// Runs a scenario in the Chromium on the PATH. It fails too if the page has an error, or asks
// for anything from a network.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import * as scenarios from "./scenarios.js";

const [name, file] = process.argv.slice(2);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1400, height: 1000 }, offline: true });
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
  }
  await new Map(Object.entries(scenarios)).get(name)(page, file);
} finally {
  await browser.close();
  assert.deepEqual(faults, []);
}
