// What the screens are made of.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {import("./icons.js").Icon} Icon */

/**
 * @param {{ title: Child, note?: Child, tools?: Child }} head
 * @param {...Child} body
 */
export function card({ title, note, tools }, ...body) {
  const head = h(
    "header",
    {},
    h("h2", {}, title),
    note && h("p", {}, note),
    tools && h("div", { class: "tools" }, tools),
  );
  return h("section", { class: "card" }, head, body);
}

/**
 * @param {Tone} tone
 * @param {Child} text
 */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {Child} label
 * @param {() => void} onclick
 * @param {{ icon?: Icon, kind?: string, name?: string }} options `name` is for a label that says too little by itself.
 */
export function button(label, onclick, { icon: picture, kind = "", name } = {}) {
  const attributes = { type: "button", class: `button ${kind}`, "aria-label": name, onclick };
  return h("button", attributes, picture && icon(picture), label);
}

/** @param {Child} text */
export function code(text) {
  return h("code", {}, text);
}

/** @param {Child} text */
export function faint(text) {
  return h("span", { class: "faint" }, text);
}

/**
 * A heading that begins with `#` is that of a column of numbers, and one that begins with `_` is not shown.
 * @param {string} name
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {number[]} widths Those of the first columns in percent, so that tables of one kind line up and stand still.
 */
export function table(name, headings, rows, widths = []) {
  const kinds = headings.map((heading) => (heading.startsWith("#") ? "number" : heading.startsWith("_") && "actions"));
  const head = headings.map((heading, column) => {
    const label = h("span", { class: kinds[column] === "actions" && "unseen" }, heading.replace(/^[#_]/, ""));
    const style = column < widths.length && `width: ${widths[column]}%;`;
    return h("th", { scope: "col", class: kinds[column], style }, label);
  });
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((cell, column) => h("td", { class: kinds[column] }, cell)),
    ),
  );
  const whole = h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
  return h("div", { class: "scroll", role: "group", "aria-label": name }, whole);
}

/**
 * @param {number} share From 0 to 1.
 * @param {Tone} tone
 */
export function bar(share, tone = "info") {
  const width = `width: ${(100 * Math.min(Math.max(share || 0, 0), 1)).toFixed(1)}%;`;
  return h("span", { class: `bar ${tone}`, "aria-hidden": "true" }, h("span", { style: width }));
}

/** @param {[string, Child][]} pairs */
export function facts(pairs) {
  return h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/**
 * @param {Icon} picture
 * @param {string} title
 * @param {Child} [text]
 */
export function empty(picture, title, text) {
  return h("div", { class: "empty" }, icon(picture), h("strong", {}, title), text && h("p", {}, text));
}

/**
 * @param {Tone} tone
 * @param {Icon} picture
 * @param {Child} text
 * @param {Child} [tools]
 */
export function callout(tone, picture, text, tools) {
  return h("div", { class: `callout ${tone}` }, icon(picture), h("div", {}, text), tools);
}

/**
 * What stands in for an answer that has not come; nothing once it has.
 * @param {{ answer: unknown, error: string }} question
 */
export function pending({ answer, error }) {
  if (error) return h("p", { class: "error", role: "alert" }, error);
  return answer === null ? h("p", { class: "loading" }, "Reading…") : null;
}
