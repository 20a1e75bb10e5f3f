// Execution pipelines: the instances, one of them to edit, and what the program offers.

import { Question } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { badge, callout, card, empty, faint, pending } from "../parts.js";
import { Desk } from "./execution/desk.js";
import { editor, problemText } from "./execution/editor.js";
import { history } from "./execution/history.js";
import { segmentsOnOffer, typesOnOffer } from "./execution/offer.js";

/**
 * @param {Desk} desk
 * @param {Instance} instance
 */
function tile(desk, { name, type, subject, segments }) {
  const stored = desk.stored(name);
  const problems = stored?.problems ?? [];
  const marks = [
    stored?.default && badge("plain", "Default"),
    subject !== undefined && badge("info", `For ${subject}`),
    problems.length > 0 && badge(problems.every(({ skipped }) => skipped) ? "warn" : "bad", "Does not fit"),
    desk.draft(name) && badge("warn", "Not stored"),
  ];
  const attributes = { type: "button", class: "card", "aria-pressed": String(name === desk.current?.name) };
  return h(
    "button",
    { ...attributes, onclick: () => desk.select(name) },
    h("span", {}, h("strong", {}, name), marks),
    faint(`${type} · ${counted(segments.length, "segment")}`),
  );
}

/** @type {ConsoleScreen} */
export function execution(app, query) {
  /** @type {Question<void>} */
  const question = new Question(app);
  const desk = new Desk(app, query.get("instance") ?? "");
  let followed = -1;

  return () => {
    if (followed !== app.status.version) {
      followed = app.status.version;
      question.ask(desk.load());
    }
    if (!desk.isLoaded) return pending(question);
    if (desk.catalog.types.length === 0) {
      const text = "A program publishes them with #[pipeline_type] and #[segment].";
      return card({ title: "Execution pipelines" }, empty("execution", "This program has no pipeline types", text));
    }
    const { current } = desk;
    const warnings = desk.list.problems.map((problem) => callout("bad", "warning", problemText(problem)));
    const tiles = desk.instances.map((instance) => tile(desk, instance));
    return [
      h("div", { class: "stack" }, question.error ? pending(question) : null, warnings),
      h("div", { class: "instances", role: "group", "aria-label": "Instances" }, tiles),
      current &&
        h(
          "div",
          { class: "columns aside" },
          h("div", { class: "stack loose" }, editor(desk, current), history(desk, current)),
          segmentsOnOffer(desk, current),
        ),
      typesOnOffer(desk.catalog),
    ];
  };
}
