// Each copy, its tasks, and their restores.

import { h } from "../dom.js";
import { ago, bytes, short, span, sum, whole, words } from "../format.js";
import { badge, bar, card, code, empty, facts, faint, table } from "../parts.js";

/**
 * @param {string} phase That of a task or of a copy.
 * @returns {Tone}
 */
export function phaseTone(phase) {
  if (["running", "active"].includes(phase)) return "good";
  if (["blocked", "retrying", "stalled"].includes(phase)) return "bad";
  return ["paused", "standby", "waiting"].includes(phase) ? "plain" : "warn";
}

/** @param {Task} task */
function progress({ phase, problem, restore }) {
  if (problem) return h("span", { class: "cause" }, code(problem.message));
  if (phase === "standby")
    return faint(restore?.remaining ? `${whole(restore.remaining)} offsets behind` : "up to date");
  if (phase !== "restoring" || !restore) return null;
  const done = 1 - restore.remaining / Math.max(restore.total, 1);
  const text = `${Math.floor(100 * done)}%, ${short(restore.remaining)} offsets left`;
  return h("span", { class: "gauge wide", title: restore.topic }, bar(done, "warn"), h("span", {}, text));
}

/** @param {CopyStatus} status */
function summary({ at, started_at, commits, aborts, last_rebalance, memory, version }) {
  const used = memory.resident === null ? "" : `${bytes(memory.resident)} of `;
  return facts([
    ["Up for", span(at - started_at)],
    ["Memory", `${used}${bytes(memory.budget)}`],
    ["Commits", [whole(commits.count), commits.last_at !== null && faint(`, last ${ago(commits.last_at, at)}`)]],
    ["Aborts", whole(sum(Object.values(aborts)))],
    [
      "Last rebalance",
      last_rebalance ? [words(last_rebalance.cause), faint(`, ${ago(last_rebalance.at, at)}`)] : "None",
    ],
    ["Potok", version],
  ]);
}

/** @param {Peer} copy */
function copyCard({ instance, address, status, error }) {
  if (!status) {
    return card(
      { title: instance, note: code(address), tools: badge("bad", "Does not answer") },
      h("p", { class: "error" }, error),
    );
  }
  const rows = status.tasks.map((task) => [
    h("strong", {}, task.task),
    h(
      "span",
      { class: "nowrap" },
      badge(phaseTone(task.phase), words(task.phase)),
      " ",
      faint(span(status.at - task.since)),
    ),
    progress(task),
    whole(sum(Object.values(task.entries))),
    whole(sum(Object.values(task.timers))),
    task.store_bytes === null ? faint("–") : bytes(task.store_bytes),
    bytes(task.cached_bytes),
  ]);
  const headings = ["Task", "Phase", "Progress", "#Entries", "#Timers", "#On disk", "#Cached"];
  const tools = [
    !status.kafka_up && badge("bad", "No answer from Kafka"),
    badge(phaseTone(status.phase), words(status.phase)),
  ];
  const tasks =
    rows.length > 0 ? table(`Tasks of ${instance}`, headings, rows, [7, 16, 41, 9, 9, 9]) : empty("tasks", "No tasks");
  return card({ title: instance, note: code(address), tools }, summary(status), tasks);
}

/** @type {ConsoleScreen} */
export function tasks(app) {
  return () => app.status.copies.map(copyCard);
}
