// The pipeline's health and lifecycle, and the buttons that change it.

import { call } from "./api.js";
import { ask, notify } from "./dialogs.js";
import { words } from "./format.js";
import { badge, button } from "./parts.js";

/** @type {Record<Overview["health"], Tone>} */
const TONES = { healthy: "good", degraded: "warn", stuck: "bad", down: "bad", unknown: "plain" };

/** @type {Record<RunState, { verb: string, icon: import("./icons.js").Icon, text: string }>} */
const ORDERS = {
  running: { verb: "Resume", icon: "play", text: "Every copy goes on from its last commit." },
  paused: {
    verb: "Pause",
    icon: "pause",
    text: "Every copy keeps its tasks and does no work. The inputs' lag will grow.",
  },
  draining: {
    verb: "Drain",
    icon: "drain",
    text: "Every copy stops reading the inputs, and finishes what is between computations. Timers stay pending.",
  },
  stopped: {
    verb: "Stop",
    icon: "stop",
    text: "Every copy commits and exits, this console's too. A copy that is launched afterwards waits until you resume.",
  },
};

/** @param {Overview} status */
export function condition({ health, state, drained }) {
  const lifecycle = badge(state === "running" ? "plain" : "warn", drained ? "Drained" : words(state));
  return [badge(TONES[health], words(health)), lifecycle];
}

/** @param {App} app */
export function orders(app) {
  const { state } = app.status;
  /** @type {RunState[]} */
  const offered =
    state === "running"
      ? ["paused", "draining", "stopped"]
      : state === "stopped"
        ? ["running"]
        : ["running", "stopped"];
  return offered.map((wanted) => {
    const { verb, icon, text } = ORDERS[wanted];
    const run = async () => {
      await call("PUT", "lifecycle", { state: wanted });
      notify(`The pipeline is ${wanted}.`);
      app.refresh();
    };
    const title = `${verb} ${app.graph.pipeline}?`;
    const confirm = () => ask({ title, text, action: verb, danger: wanted === "stopped", run });
    return button(verb, confirm, { icon, kind: wanted === "running" ? "primary" : "" });
  });
}
