// Every screen of a pipeline under load, on two copies, with a token. No test here uses the mouse.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, enter, open, press, review, sees, tabTo, variable } from "./browser.js";

const page = await open();
const [MARKUP, TOKEN] = [variable("MARKUP"), variable("POTOK_HTTP_TOKEN")];
const dialog = page.getByRole("dialog");

/** @param {string} title */
async function visit(title) {
  await tabTo(page.getByRole("navigation").getByRole("link", { name: title }));
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { level: 1, name: title }).waitFor();
}

test("it asks for the token, and keeps it out of addresses and cookies", async () => {
  await enter(page.getByLabel("Token"), "not-the-token-of-this-pipeline");
  await sees(dialog, "the token is wrong");
  await review(page, "sign-in");
  await enter(page.getByLabel("Token"), TOKEN);
  await sees(page, "Healthy");
  await page.reload();
  await sees(page, "Healthy");
  assert.ok(!`${page.url()} ${JSON.stringify(await page.context().storageState())}`.includes(TOKEN));
});

test("the overview has the graph, with rates and lag", async () => {
  await sees(page.getByRole("group", { name: "Read", exact: true }), /^[1-9]\d*$/);
  await sees(page.locator(".vertex", { hasText: "billing.price" }), /^[1-9][\d.]*\/s$/);
  await sees(page.locator(".vertex.topic", { hasText: "orders" }), /^lag \d/);
  await sees(page, "Partition 2 of clicks holds time back");
  await sees(page, "4 tasks on 2 copies");
  assert.deepEqual([await page.locator(".vertex").count(), await page.locator(".link").count()], [11, 9]);
  if (process.env.POTOK_SCREENSHOTS) await page.waitForTimeout(20_000);
  await review(page, "overview");
});

test("the partitions show which of them holds time back", async () => {
  await page.keyboard.press("2");
  const row = page.getByRole("group", { name: "Partitions of clicks" }).getByRole("row", { name: /Holds time back/ });
  assert.match(await row.innerText(), /^2\s+shop-[01]\s.*\d+ min ago/s);
  await review(page, "partitions");
});

test("the tasks of both copies are shown, and a new status leaves the focus where it is", async () => {
  await visit("Tasks");
  await page
    .getByRole("row", { name: /Running/ })
    .nth(3)
    .waitFor();
  const pause = page.getByRole("button", { name: "Pause" });
  await tabTo(pause);
  for (const _ of [1, 2]) await page.waitForResponse("**/status");
  assert.ok(await pause.evaluate((element) => element === document.activeElement));
  await review(page, "tasks");
});

test("a key's state keeps all its digits", async () => {
  await visit("State");
  await enter(page.getByLabel("Key"), "rich");
  await sees(page, "9007199254740995350");
  await enter(page.getByLabel("Key"), "nobody");
  await sees(page, "This key has no state");
  await page.goto(`${variable("POTOK_URL")}/#/state?key=rich`);
  await sees(page, "9007199254740995350");
  await review(page, "state");
});

test("dead letters have their causes, as text, and can be replayed", async () => {
  await visit("Dead letters");
  await sees(page, '"coffee" has no price');
  await sees(page, `"${MARKUP}" has no price`);
  await review(page, "letters");
  const opener = page.getByRole("row", { name: /onerror/ }).getByRole("button");
  await tabTo(opener);
  await page.keyboard.press("Enter");
  await sees(dialog, `"product": "${MARKUP}"`);
  await review(page, "letter");
  assert.equal(await page.locator("main img, dialog img").count(), 0);
  await page.keyboard.press("Escape");
  assert.ok(await opener.evaluate((element) => element === document.activeElement));
  await confirm(page, "Replay all", "Replay all");
  await sees(page, "3 letters will be replayed");
  await tabTo(page.getByLabel("Show replayed"));
  await page.keyboard.press("Space");
  await page.getByText("Replayed", { exact: true }).nth(2).waitFor();
});

test("the pipeline is paused and resumed", async () => {
  await confirm(page, "Pause", "Pause");
  await sees(page.locator(".condition"), "Paused");
  await confirm(page, "Resume", "Resume");
  await sees(page.locator(".condition"), "Running");
});

test("a parameter is checked, changed and rolled back", async () => {
  await visit("Parameters");
  await sees(page, "Paused → running");
  await press(page, "Edit limit of billing.watch");
  await enter(dialog.getByLabel("Value"), "high");
  await sees(dialog, "dynamic parameters of `billing.watch`");
  await review(page, "parameter");
  await enter(dialog.getByLabel("Value"), "18446744073709551615");
  await dialog.waitFor({ state: "detached" });
  await sees(page, "limit 10000 → 18446744073709551615");
  await press(page, "Edit wait of attribute");
  await enter(dialog.getByLabel("Value"), "30s");
  await dialog.waitFor({ state: "detached" });
  await sees(page, 'wait "5s" → "30s"');
  await review(page, "parameters");
  await confirm(page, "Roll back to version 1", "Roll back");
  await sees(page, "limit 18446744073709551615 → 10000");
});
