// Questions and notices. The browser's own dialog keeps the focus inside, and gives it back.

import { h, submitted } from "./dom.js";

const NOTICE_FOR = 6_000;
let opened = 0;

/**
 * @param {string} label
 * @param {import("./dom.js").Attributes} attributes
 * @param {string} [hint]
 */
export function field(label, attributes, hint) {
  const input = h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
  return h("label", { class: "field" }, h("span", {}, label), input, hint && h("small", {}, hint));
}

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {string} [text]
 * @property {Child} [fields]
 * @property {string} [action] The label of the button that runs it.
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 * @property {boolean} [insist] There is no way on without it.
 * @property {(fields: Record<string, string>) => Promise<unknown>} [run] Its error is shown, and the dialog stays.
 */

/**
 * Shows a dialog, until it is closed.
 * @param {Dialog} dialog
 * @returns {Promise<unknown>}
 */
export function ask({ title, text, fields, action, danger, wide, insist, run }) {
  const id = `dialog-${++opened}`;
  const error = h("p", { class: "error", role: "alert" });
  const confirm = h("button", { class: `button ${danger ? "danger" : "primary"}` }, action);
  const onsubmit = submitted(async (values) => {
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true";
    try {
      await run?.(values);
      dialog.close();
    } catch (refusal) {
      error.textContent = /** @type {Error} */ (refusal).message;
    }
    confirm.ariaDisabled = null;
  });
  const cancel = h(
    "button",
    { class: "button", type: "button", onclick: () => dialog.close() },
    wide ? "Close" : "Cancel",
  );
  const buttons = h("div", { class: "buttons" }, !insist && cancel, action && confirm);
  const form = h("form", { onsubmit }, h("h2", { id }, title), text && h("p", {}, text), fields, error, buttons);
  const dialog = h("dialog", { "aria-labelledby": id, class: wide && "wide" }, form);
  dialog.oncancel = (event) => insist && event.preventDefault();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.remove());
  });
}

/** @param {string} text */
export function notify(text) {
  const notice = h("p", {}, text);
  document.getElementById("notices")?.append(notice);
  setTimeout(() => notice.remove(), NOTICE_FOR);
}
