// What is wrong, and what an operator can do about it.

import { call } from "./api.js";
import { ask, notify } from "./dialogs.js";
import { h } from "./dom.js";
import { counted, span } from "./format.js";
import { button, callout, code, faint } from "./parts.js";

const MOST_SHOWN = 6;
/** @type {Record<Trouble["severity"], Tone>} */
const TONES = { stuck: "bad", degraded: "warn", notice: "info" };

/**
 * @param {App} app
 * @param {string} origin
 */
function setAside(app, origin) {
  ask({
    title: "Set this record aside?",
    text: "It goes to the dead letters, and its partition goes on. You can replay it from there.",
    fields: h("pre", {}, origin),
    action: "Set aside",
    async run() {
      await call("POST", "dead-letters/set-aside", { origin });
      notify("The record is set aside.");
      app.refresh();
    },
  });
}

/**
 * @param {App} app
 * @param {Trouble[]} troubles
 */
export function problems(app, troubles) {
  const shown = troubles
    .slice(0, MOST_SHOWN)
    .map(({ severity, kind, summary, detail, instance, task, since, set_aside }) => {
      const about = [task !== null && `on ${instance}`, since !== null && `for ${span(app.status.at - since)}`];
      const text = [
        h("strong", {}, summary),
        " ",
        faint(about.filter(Boolean).join(", ")),
        detail && h("p", {}, code(detail)),
      ];
      const mend = set_aside && button("Set aside", () => setAside(app, set_aside), { name: `Set aside ${set_aside}` });
      const link = kind === "dead_letters" && h("a", { href: "#/letters" }, "See why");
      return callout(TONES[severity], severity === "notice" ? "letters" : "warning", text, mend || link);
    });
  const rest = troubles.length - shown.length;
  const more = rest > 0 && h("a", { href: "#/tasks" }, `${counted(rest, "more problem")}: see the tasks`);
  return h("section", { class: "stack", "aria-label": "Problems" }, shown, more);
}
