// One key's state and timers.

import { call, Question } from "../api.js";
import { field } from "../dialogs.js";
import { h, submitted } from "../dom.js";
import { counted, moment, own, sum, whole } from "../format.js";
import { icon } from "../icons.js";
import { show } from "../json.js";
import { card, code, empty, faint, pending, table } from "../parts.js";

/** @param {StateEntry} entry */
function content({ value, value_hex }) {
  return h("pre", {}, value === undefined ? `0x${value_hex}` : show(value, 2));
}

/** @param {KeyState["states"][0]} found */
function stateCard({ state, kind, partition, entries, cut }) {
  /** @type {[string, (entry: StateEntry) => unknown, (entry: StateEntry) => Child][]} */
  const all = [
    [
      "Entry",
      (each) => each.entry ?? each.entry_hex,
      (each) => code(each.entry_hex ? `0x${each.entry_hex}` : show(each.entry)),
    ],
    ["Index", (each) => each.index, (each) => each.index],
    ["Due", (each) => each.due, (each) => moment(each.due)],
    ["Value", (each) => each.due === undefined || undefined, content],
    ["Expires", (each) => each.expires, (each) => moment(each.expires)],
  ];
  const columns = all.filter(([, has]) => entries.some((entry) => has(entry) !== undefined));
  const rows = entries.map((entry) => columns.map(([, , cell]) => cell(entry)));
  const count = `${cut ? "the first " : ""}${counted(entries.length, "entry", "entries")}`;
  const head = { title: state, note: kind, tools: faint(`${count} · partition ${partition}`) };
  const more = cut && h("p", { class: "footer" }, "It has more. ", code("potok state get"), " prints them all.");
  return card(
    head,
    table(
      state,
      columns.map(([name]) => name),
      rows,
    ),
    more,
  );
}

/** @param {App} app */
function inventory({ graph, status }) {
  const tasks = status.copies.flatMap((copy) => copy.status?.tasks ?? []).filter(({ phase }) => phase !== "standby");
  const size = (/** @type {string} */ name) =>
    sum(tasks.map(({ entries, timers }) => own(entries, name) ?? own(timers, name) ?? 0));
  const rows = graph.nodes.flatMap(({ states }) => states).map((name) => [code(name), whole(size(name))]);
  const body =
    rows.length > 0 ? table("States", ["Name", "#Entries"], rows) : empty("state", "This pipeline keeps no state");
  return card({ title: "States", note: "as of the last checkpoint" }, body);
}

/** @param {Question<KeyState>} question */
function outcome(question) {
  const { states = [], partitions = [] } = question.answer ?? {};
  const where = `Read: partition ${partitions.join(", ")}. If the producers place keys in a way of their own, name the partition.`;
  return (
    pending(question) ??
    (states.length > 0 ? states.map(stateCard) : empty("search", "This key has no state and no timers", where))
  );
}

/** @type {ConsoleScreen} */
export function state(app, first) {
  /** @type {Question<KeyState>} */
  const question = new Question(app);
  const look = (/** @type {URLSearchParams} */ query) => {
    Object.assign(question, { answer: null, error: "" });
    question.ask(call("GET", `state?${query}`));
  };
  const onsubmit = submitted(({ key = "", hex, partition }) => {
    const query = new URLSearchParams({ [hex ? "key_hex" : "key"]: key, ...(partition ? { partition } : {}) });
    history.replaceState(null, "", `#/state?${query}`);
    look(query);
    app.redraw();
  });
  if (first.size > 0) look(first);
  const form = () =>
    h(
      "form",
      { class: "card search", role: "search", onsubmit },
      field("Key", { name: "key", value: first.get("key") ?? first.get("key_hex") }),
      field("Partition", {
        name: "partition",
        type: "number",
        min: 0,
        placeholder: "any",
        value: first.get("partition"),
      }),
      h(
        "label",
        { class: "check" },
        h("input", { type: "checkbox", name: "hex", checked: first.has("key_hex") }),
        "Hexadecimal",
      ),
      h("button", { class: "button primary" }, icon("search"), "Look up"),
    );
  return () => {
    const isAsked = question.waiting || question.answer || question.error;
    const found = isAsked
      ? outcome(question)
      : empty("state", "Look a key up", "You get what it has in every state, as of the last commit.");
    return [
      form(),
      h(
        "div",
        { class: "columns aside" },
        h("div", { class: "stack loose", "aria-live": "polite" }, found),
        inventory(app),
      ),
    ];
  };
}
