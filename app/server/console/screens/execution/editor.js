// One instance's segments, in order. They move by their buttons, by Alt with an arrow, and by dragging.

import { ask } from "../../dialogs.js";
import { h } from "../../dom.js";
import { icon } from "../../icons.js";
import { show } from "../../json.js";
import { badge, button, callout, card, code, faint } from "../../parts.js";
import { same } from "./desk.js";
import { copyInstance, editSegment } from "./forms.js";

/** @typedef {import("./desk.js").Desk} Desk */

/** The index of the segment that is being dragged. */
let dragged = -1;

/**
 * A text whose names in backticks are code.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 === 1 ? code(part) : part));
}

/** @param {InstanceProblem} problem */
export function problemText({ message, mend }) {
  return prose(mend ? `${message}; ${mend}` : message);
}

/** @param {Segment | undefined} segment */
function moves(segment) {
  return segment?.kind === "point" || segment?.kind === "connector";
}

/**
 * The page keeps its elements by their places, so the focus has to follow a segment.
 * @param {number} index
 * @param {string} act
 */
function focus(index, act) {
  const target = document.querySelector(`.segments [data-index="${index}"] [data-act="${act}"]`);
  if (target instanceof HTMLElement) target.focus();
}

/**
 * @param {Desk} desk
 * @param {number} from
 * @param {number} to
 */
function move(desk, from, to) {
  const { current } = desk;
  const segment = current?.segments[from];
  if (!current || !segment || from === to || !moves(segment) || !moves(current.segments[to])) return;
  const { activeElement } = document;
  const act = activeElement instanceof HTMLElement && activeElement.dataset.act;
  const segments = current.segments.toSpliced(from, 1).toSpliced(to, 0, segment);
  desk.edit({ ...current, segments }, `${segment.name} is now segment ${to + 1} of ${segments.length}.`);
  if (act) focus(to, act);
}

/** @param {Event} event */
function indexAt({ target }) {
  return Number((target instanceof Element && target.closest("li")?.dataset.index) || -1);
}

/**
 * The handlers of the list. The page keeps the first that it gets, so they take all from the desk.
 * @param {Desk} desk
 * @returns {import("../../dom.js").Attributes}
 */
function gestures(desk) {
  return {
    onkeydown(event) {
      const { altKey, key } = /** @type {KeyboardEvent} */ (event);
      if (!altKey || !["ArrowUp", "ArrowDown"].includes(key)) return;
      event.preventDefault();
      move(desk, indexAt(event), indexAt(event) + (key === "ArrowUp" ? -1 : 1));
    },
    ondragstart(event) {
      dragged = indexAt(event);
    },
    ondragover(event) {
      const over = indexAt(event);
      if (dragged < 0 || !moves(desk.current?.segments[over])) return;
      event.preventDefault();
      const from = dragged;
      dragged = over;
      move(desk, from, over);
    },
    ondrop: (event) => event.preventDefault(),
    ondragend() {
      dragged = -1;
      desk.app.redraw();
    },
  };
}

/**
 * @param {Desk} desk
 * @param {Instance} instance
 * @param {Segment} segment
 * @param {number} index
 */
function tools(desk, instance, segment, index) {
  const { name } = segment;
  /** @type {(act: "up" | "down" | "edit" | "remove", label: string, onclick: () => void, usable?: boolean) => Child} */
  const tool = (act, label, onclick, usable = true) => {
    const attributes = { type: "button", class: "button small", "data-act": act, "aria-label": label, title: label };
    return h("button", { ...attributes, "aria-disabled": !usable && "true", onclick }, icon(act));
  };
  const remove = () => {
    desk.edit({ ...instance, segments: instance.segments.toSpliced(index, 1) }, `${name} is removed.`);
    focus(index, "edit");
  };
  const shift = (/** @type {"up" | "down"} */ way, /** @type {number} */ to) =>
    tool(way, `Move ${name} ${way}`, () => move(desk, index, to), moves(instance.segments[to]));
  return h(
    "div",
    { class: "tools" },
    moves(segment) && [shift("up", index - 1), shift("down", index + 1), tool("remove", `Remove ${name}`, remove)],
    tool("edit", `Edit ${name}`, () => editSegment(desk, instance, segment, index, false)),
  );
}

/**
 * @param {Desk} desk
 * @param {Instance} instance
 * @param {number} index
 * @param {InstanceProblem[]} problems
 */
function row(desk, instance, index, problems) {
  const segment = /** @type {Segment} */ (instance.segments[index]);
  const { name, type, kind, connectedPipeline: connected, collection, optional, params = {} } = segment;
  const offered = desk.offered(instance.type, type);
  const link = connected && h("a", { href: `#/execution?instance=${connected}` }, connected);
  const text = h(
    "div",
    {},
    h(
      "p",
      { class: "names" },
      h("strong", {}, name),
      faint(code(type)),
      kind !== "point" && badge("plain", kind),
      offered?.access === "change" && badge("info", "changes"),
      optional && badge("plain", "optional"),
    ),
    offered?.about ? h("p", { class: "faint" }, prose(offered.about)) : null,
    link ? h("p", {}, "Runs ", link, collection ? " for each element." : " once.") : null,
    Object.entries(params).map(([key, value]) => h("p", {}, code(`${key}: ${show(value)}`))),
    problems.map((problem) =>
      h(
        "p",
        { class: "error" },
        problemText(problem),
        problem.skipped && !desk.draft(instance.name) && " It is skipped.",
      ),
    ),
  );
  const attributes = { "data-index": index, class: index === dragged && "dragged" };
  return h(
    "li",
    { ...attributes, draggable: moves(segment) && "true" },
    h("span", { class: `chip ${moves(segment) ? "plain" : "good"}` }, index + 1),
    text,
    tools(desk, instance, segment, index),
  );
}

/**
 * What becomes of the edits.
 * @param {Desk} desk
 * @param {Instance} instance
 */
function footer(desk, instance) {
  const { name, segments } = instance;
  const draft = desk.draft(name);
  const store = () => {
    const order = segments.map((segment) => segment.name).join(" → ");
    const text = `Every copy changes to this between two commits: ${order}.`;
    const run = desk.storing("PATCH", "instances", { store: [instance] }, name);
    ask({ title: `Store ${name}?`, text, action: "Store", run });
  };
  const problems = draft?.problems;
  const verdict = !problems
    ? badge("plain", "Checking…")
    : badge(problems.length > 0 ? "bad" : "good", problems.length > 0 ? "Would be refused" : "Valid");
  const buttons = [
    button("Discard", () => desk.discard(name)),
    button("Store", store, { kind: "primary", name: `Store ${name}` }),
  ];
  return h(
    "div",
    { class: `verdict ${draft ? "open" : ""}` },
    h("p", { role: "status" }, h("span", { class: "unseen" }, desk.said, " "), draft ? verdict : faint("As stored")),
    draft && h("div", { class: "tools" }, buttons),
  );
}

/**
 * @param {Desk} desk
 * @param {Instance} instance
 */
export function editor(desk, instance) {
  const { name, type, segments } = instance;
  const [draft, stored] = [desk.draft(name), desk.stored(name)];
  const problems = (draft ? draft.problems : stored?.problems) ?? [];
  const of = (/** @type {Segment} */ segment) =>
    problems.filter((problem) => problem.instance === name && problem.segment === segment.name);
  const others = problems.filter((problem) => !segments.some((segment) => of(segment).includes(problem)));
  const overtaken = draft && !same(draft.base, stored?.instance);
  const notices = [
    overtaken &&
      callout("warn", "warning", "Someone has changed this instance meanwhile. Storing replaces their change."),
    others.map((problem) => callout("bad", "warning", problemText(problem))),
  ];
  const remove = () => {
    const run = desk.storing("PATCH", "instances", { remove: [name] }, name);
    const text = "It is refused if a node or a connector needs it.";
    ask({ title: `Remove ${name}?`, text, action: "Remove", danger: true, run });
  };
  const tools = [
    button("Copy", () => copyInstance(desk, instance), { kind: "small", name: `Copy instance ${name}` }),
    stored && button("Remove", remove, { kind: "small", name: `Remove instance ${name}` }),
  ];
  const rows = segments.map((segment, index) => row(desk, instance, index, of(segment)));
  return card(
    { title: name, note: "Drag a segment, or press Alt and an arrow on it.", tools },
    h("div", { class: "stack padded" }, notices),
    h("ol", { class: "segments", "aria-label": `Segments of ${name}, a ${type}`, ...gestures(desk) }, rows),
    footer(desk, instance),
  );
}
