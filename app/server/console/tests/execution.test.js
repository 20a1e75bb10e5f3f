// The example `master-data`. Its test on Kafka then checks that records go through what is stored here.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, enter, open, press, review, sees, tabTo, variable } from "./browser.js";

const page = await open();
const DEPLOYED = "merge trim shorten email named reachable relations audit save";

/** @param {string} names */
async function hasOrder(names) {
  const shown = () => page.locator(".segments strong").allTextContents();
  assert.equal((await shown()).join(" "), names);
}

/** @param {string} name */
function field(name) {
  return page.getByRole("dialog").getByRole("textbox", { name });
}

test("the instances, the types and the segments are listed", async () => {
  await page.getByRole("link", { name: "Execution" }).click();
  await sees(page, "As stored");
  await hasOrder(DEPLOYED);
  await sees(page.getByRole("group", { name: "Instances" }), "For company");
  await sees(page.getByRole("group", { name: "Pipeline types" }), "Cleans and checks one relation of a customer.");
  await sees(page.locator(".offer"), "Trims white space from each field that is text.");
});

test("a segment moves by keyboard and by dragging, and never past the start", async () => {
  await press(page, "Move shorten up");
  await page.keyboard.press("Enter");
  await hasOrder("merge shorten trim email named reachable relations audit save");
  await page.keyboard.press("Alt+ArrowDown");
  await page.keyboard.press("Alt+ArrowDown");
  await hasOrder("merge trim email shorten named reachable relations audit save");
  const row = (/** @type {number} */ index) => page.locator(".segments .chip").nth(index);
  await row(3).dragTo(row(2));
  await hasOrder(DEPLOYED);
  await sees(page, "As stored");
});

test("a wrong segment is shown at its place, and is not stored", async () => {
  await press(page, "Add require");
  await enter(field("fields"), "5");
  await sees(page.locator(".segments li", { hasText: "customer.require" }), "expected a sequence");
  await press(page, "Move shorten up");
  await press(page, "Remove email");
  await sees(page, "Would be refused");
  await review(page, "execution");
  await press(page, "Store customer");
  await press(page, "Store");
  await sees(page.getByRole("dialog"), "segment `customer.require`");
  await press(page, "Cancel");
});

test("it is mended and stored, and what an operator types stays text", async () => {
  await press(page, "Edit require");
  await enter(field("fields"), JSON.stringify([variable("MARKUP")]));
  await sees(page.locator(".segments"), variable("MARKUP"));
  await press(page, "Edit require");
  await enter(field("fields"), '["id"]');
  await sees(page.locator(".verdict"), "Valid");
  await confirm(page, "Store customer", "Store");
  await sees(page, "Version 2 is in force.");
  await hasOrder("merge shorten trim named reachable relations audit require save");
});

test("an instance is rolled back, and forward again", async () => {
  await confirm(page, "Roll back to version 1", "Roll back");
  await hasOrder(DEPLOYED);
  await confirm(page, "Roll back to version 2", "Roll back");
  await hasOrder("merge shorten trim named reachable relations audit require save");
});

test("an instance is copied for a subject, stored and removed", async () => {
  await press(page, "Copy instance customer");
  await tabTo(field("Name"));
  await page.keyboard.insertText("charity");
  await enter(field("Subject"), "charity");
  await sees(page.locator(".verdict"), "Valid");
  await confirm(page, "Store charity", "Store");
  await sees(page.getByRole("group", { name: "Instances" }), "For charity");
  await confirm(page, "Remove instance charity", "Remove");
  assert.equal(await page.getByText("For charity").count(), 0);
});
