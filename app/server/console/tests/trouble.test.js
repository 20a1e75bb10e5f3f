// A pipeline that waits at a bad record, on loopback with no token.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { layOut } from "../layout.js";
import { confirm, open, press, review, sees, variable } from "./browser.js";

const page = await open();
const url = variable("POTOK_URL");

test("the overview says what is stuck and why, as text", async () => {
  await sees(page, /Task \d waits at a bad record/);
  await sees(page, `key "${variable("MARKUP")}"`);
  await sees(page.locator(".condition"), "Stuck");
  assert.equal(await page.locator("main img").count(), 0);
  assert.equal(await page.locator(".vertex.blocked").count(), 2);
  await review(page, "stuck");
});

test("a page of another origin can neither read nor change anything, nor show the console", async (context) => {
  const server = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end("<title>Other</title>"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  const other = await page.context().newPage();
  await other.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`);
  const outcomes = await other.evaluate(async (url) => {
    const json = { "content-type": "application/json" };
    const attempts = await Promise.allSettled([
      fetch(`${url}/api/v1/status`),
      fetch(`${url}/metrics`),
      fetch(`${url}/api/v1/lifecycle`, { method: "PUT", headers: json, body: '{"state":"paused"}' }),
      fetch(`${url}/api/v1/dead-letters/replay`, { method: "POST", mode: "no-cors", body: '{"all":true}' }),
    ]);
    const frame = Object.assign(document.createElement("iframe"), { src: url });
    await new Promise((loaded) => document.body.appendChild(frame).addEventListener("load", loaded));
    return attempts.map(({ status }) => status);
  }, url);
  assert.deepEqual(outcomes, ["rejected", "rejected", "rejected", "rejected"]);
  assert.equal(await other.frameLocator("iframe").locator("#frame").count(), 0);
  assert.equal((await (await fetch(`${url}/api/v1/parameters`)).json()).state, "running");
  await other.close();
});

test("a restore shows its progress", async () => {
  // A real restore is over too soon, so one task of the real answer is changed.
  await page.route("**/status", async (route) => {
    /** @type {Overview} */
    const json = await (await fetch(`${url}/api/v1/status`)).json();
    const task = json.copies[0]?.status?.tasks.find(({ phase }) => phase === "running") ?? {};
    Object.assign(task, { phase: "restoring", restore: { topic: "changelog", total: 4e6, remaining: 1.5e6 } });
    await route.fulfill({ json });
  });
  await page.keyboard.press("3");
  await sees(page, "62%, 1.5M offsets left");
  await review(page, "restoring");
  await page.unrouteAll({ behavior: "wait" });
});

test("a copy that stops answering is not taken for healthy, and is found again", async () => {
  await page.context().setOffline(true);
  await sees(page, "This copy does not answer.");
  await sees(page.locator(".condition"), "Unknown");
  await page.context().setOffline(false);
  await sees(page.locator(".condition"), "Stuck");
});

test("the record is set aside, and becomes a dead letter", async () => {
  await page.keyboard.press("1");
  await confirm(page, /^Set aside/, "Set aside");
  await sees(page.locator(".condition"), "Healthy");
  await page.keyboard.press("5");
  await sees(page.getByRole("table"), "as asked");
});

test("the theme that is chosen outlasts a reload", async () => {
  await press(page, "Switch the theme");
  await page.reload();
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
});

test("in any graph, streams run to the right and no two boxes touch", () => {
  let seed = 1;
  const below = (/** @type {number} */ limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  for (let round = 0; round < 200; round++) {
    const ids = Array.from({ length: 2 + below(20) }, (_, index) => `v${index}`);
    /** @type {GraphLink[]} */
    const links = Array.from({ length: below(30) }, () => {
      const [from, to] = [below(ids.length), below(ids.length)];
      return { from: `v${from}`, to: `v${to}`, kind: from < to ? "stream" : "lookup", name: "", input: null };
    });
    const { at, width, height } = layOut(ids, links);
    for (const { from, to, kind } of links) assert.ok(kind !== "stream" || at(from).x < at(to).x);
    for (const a of ids.map(at)) {
      assert.ok(a.x < width && a.y > 0 && a.y < height);
      for (const b of ids.map(at)) assert.ok(a === b || a.x !== b.x || Math.abs(a.y - b.y) > a.height);
    }
  }
});
