// What the scenarios do and look at.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

export const drawn = (page) => page.waitForSelector("h1");

export const texts = async (page, selector) =>
  (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, " ").trim());

export const press = (page, place, name) =>
  page.locator(`${place} button`, { hasText: name }).first().click();

export const row = (page, name) =>
  page.locator("#table tbody tr", { has: page.locator(".name", { hasText: name }) }).first();

export const chooseRow = (page, name) => row(page, name).locator(".name").click();

export const samples = async (page) => Number.parseInt(await page.textContent("#total"), 10);

/** NAME=FIGURE for each row of the table that has something in a column. */
export async function rows(page, column = "samples") {
  const figures = await texts(page, `#table td[data-column="${column}"]`);
  const names = await texts(page, "#table .name");
  return names.map((name, i) => `${name}=${figures[i]}`).filter((each) => !/=0?$/.test(each));
}

export async function assertHas(page, selector, pattern) {
  assert.match(await page.locator(selector).first().innerText(), pattern);
}

/** The rows of the JSON report that the test wrote beside the page. */
export const reportedRows = (file) => JSON.parse(readFileSync(file.replace(/html$/, "json"))).rows;

export const written = (number) => number.toLocaleString("en");
