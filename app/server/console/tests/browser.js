// Chromium on the console at POTOK_URL. With POTOK_SCREENSHOTS, `review` saves its pictures in that folder.

import assert from "node:assert/strict";
import { after } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

const MOST_TABS = 80;

/** @param {string} name */
export function variable(name) {
  return process.env[name] ?? assert.fail(`${name} is not set; start these tests with integration-tests/run`);
}

/** Opens the console. When the tests end, it must have thrown nothing, run no alert, and asked no other address. */
export async function open() {
  const url = variable("POTOK_URL");
  const browser = await chromium.launch({ executablePath: variable("CHROMIUM"), args: ["--disable-gpu"] });
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce" });
  context.setDefaultTimeout(1_000 * Number(process.env.POTOK_TEST_PATIENCE ?? 60));
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("dialog", (dialog) => faults.push(`a script ran: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(`it asked ${request.url()}`));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  after(async () => {
    await browser.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/**
 * Reaches something with the Tab key alone.
 * @param {Locator} target
 */
export async function tabTo(target) {
  await target.waitFor();
  for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
    assert.ok(tabs < MOST_TABS, `Tab does not reach ${target}`);
    await target.page().keyboard.press("Tab");
  }
}

/**
 * Presses a button by keyboard: that of the open dialog, if there is one.
 * @param {Page} page
 * @param {string | RegExp} name
 */
export async function press(page, name) {
  const scope = page.locator("dialog[open], body:not(:has(dialog[open]))");
  await tabTo(scope.getByRole("button", { name, exact: true }).first());
  await page.keyboard.press("Enter");
}

/**
 * Presses a button, and then the one of this name in the dialog that it opens.
 * @param {Page} page
 * @param {string | RegExp} opener
 * @param {string} action
 */
export async function confirm(page, opener, action) {
  await press(page, opener);
  await page.getByRole("dialog").waitFor();
  await press(page, action);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/**
 * Replaces a field's text by keyboard, and submits its form.
 * @param {Locator} field
 * @param {string} text
 */
export async function enter(field, text) {
  const { keyboard } = field.page();
  await tabTo(field);
  await keyboard.press("ControlOrMeta+A");
  await keyboard.insertText(text);
  await keyboard.press("Enter");
}

/**
 * Waits until the page shows a text.
 * @param {Page | Locator} scope
 * @param {string | RegExp} text
 */
export function sees(scope, text) {
  return scope.getByText(text).first().waitFor();
}

/**
 * Checks what is shown for accessibility, in light and in dark, and that it fits a phone.
 * @param {Page} page
 * @param {string} name
 */
export async function review(page, name) {
  if (await page.evaluate("typeof axe === 'undefined'")) await page.evaluate(axe.source);
  const save = async (/** @type {string} */ variant) => {
    const folder = process.env.POTOK_SCREENSHOTS;
    const size = page.viewportSize();
    if (!folder || !size) return;
    await page.setViewportSize({ ...size, height: await page.evaluate(() => document.documentElement.scrollHeight) });
    await page.screenshot({ path: `${folder}/${name}-${variant}.png` });
    await page.setViewportSize(size);
  };
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    await save(colorScheme);
    const only = colorScheme === "dark" ? "runOnly: ['color-contrast']," : "";
    /** @type {axe.AxeResults} */
    const { violations } = await page.evaluate(`axe.run({ ${only} preload: false, resultTypes: ['violations'] })`);
    const found = violations.flatMap(({ nodes }) =>
      nodes.map(({ html, failureSummary }) => `${html}: ${failureSummary}`),
    );
    assert.deepEqual(found, [], `${name} in ${colorScheme}`);
  }
  const wide = page.viewportSize() ?? assert.fail("there is no viewport");
  await page.setViewportSize({ width: 390, height: 800 });
  await save("phone");
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  await page.setViewportSize(wide);
  assert.equal(width, 390, `${name} is wider than a phone`);
}
