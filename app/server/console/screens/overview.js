// At a glance: what is wrong, how much flows, and where.

import { h, svg } from "../dom.js";
import { counted, short, words } from "../format.js";
import { graphOf } from "../graph.js";
import { card } from "../parts.js";
import { problems } from "../problems.js";
import { timeHolders } from "./partitions.js";
import { phaseTone } from "./tasks.js";

/** @param {number[]} values */
function sparkline(values) {
  const points = values.length > 1 ? values : [values[0] ?? 0, values[0] ?? 0];
  const top = 1.25 * Math.max(...points) || 1;
  const place = (/** @type {number} */ value, /** @type {number} */ index) =>
    `${((100 * index) / (points.length - 1)).toFixed(2)} ${(29 - (28 * value) / top).toFixed(2)}`;
  const d = `M${points.map(place).join("L")}`;
  const attributes = { class: "sparkline", viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: `${d}V30H0z`, class: "area" }), svg("path", { d }));
}

/**
 * @param {string} name
 * @param {string} figure
 * @param {string} unit
 * @param {number[]} trail
 */
function tile(name, figure, unit, trail) {
  const value = h("p", {}, h("strong", {}, figure), " ", h("span", {}, unit));
  return h(
    "div",
    { class: "card tile", role: "group", "aria-label": name },
    h("h2", {}, name),
    value,
    sparkline(trail),
  );
}

/** @param {App} app */
function tiles({ status: { rates, lag }, trail }) {
  const commit = rates.commit_seconds === null ? "0" : short(1_000 * rates.commit_seconds);
  return h(
    "div",
    { class: "tiles" },
    tile(
      "Read",
      short(rates.read),
      "messages/s",
      trail.map(({ read }) => read),
    ),
    tile(
      "Written",
      short(rates.written),
      "messages/s",
      trail.map(({ written }) => written),
    ),
    tile(
      "Lag",
      short(lag),
      "offsets",
      trail.map(({ lag }) => lag),
    ),
    tile(
      "Commit time",
      commit,
      rates.commit_seconds === null ? "commits lately" : "ms",
      trail.map(({ commit_seconds }) => commit_seconds ?? 0),
    ),
  );
}

/** @param {Overview} status */
function copies(status) {
  const rows = status.copies.map(({ instance, status }) => {
    const chips = status?.tasks
      .filter(({ phase }) => phase !== "standby")
      .map(({ task, phase }) => {
        const name = `Task ${task}: ${phase}`;
        return h("span", { class: `chip ${phaseTone(phase)}`, role: "img", title: name, "aria-label": name }, task);
      });
    const otherwise = status ? (status.phase === "active" ? "No tasks" : words(status.phase)) : "Does not answer";
    return h(
      "li",
      {},
      h("strong", {}, instance),
      h("div", {}, chips?.length ? chips : h("span", { class: "faint" }, otherwise)),
    );
  });
  const note = `${counted(status.tasks, "task")} on ${counted(status.copies.length, "copy", "copies")}`;
  return card(
    { title: "Tasks", note, tools: h("a", { href: "#/tasks" }, "All tasks") },
    h("ul", { class: "owners" }, rows),
  );
}

/** @type {ConsoleScreen} */
export function overview(app) {
  const graph = graphOf(app);
  return () => {
    const time = timeHolders(app.status);
    const tools = h("a", { href: "#/partitions" }, "All partitions");
    return [
      problems(app, app.status.problems),
      tiles(app),
      card({ title: "Graph", note: app.graph.exactly_once ? "Exactly once" : "At least once" }, graph()),
      h(
        "div",
        { class: "columns level" },
        copies(app.status),
        time.length > 0 && card({ title: "Event time", tools }, h("div", { class: "stack padded" }, time)),
      ),
    ];
  };
}
