// Dead letters with their causes, and the bad records that partitions wait at.

import { call, Question } from "../api.js";
import { ask, notify } from "../dialogs.js";
import { h } from "../dom.js";
import { ago, bytes, counted, moment, sum } from "../format.js";
import { show } from "../json.js";
import { badge, button, card, code, empty, facts, faint, pending, table } from "../parts.js";
import { problems } from "../problems.js";

/** @param {{ ids: string[] } | { all: true }} letters */
async function replay(letters) {
  /** @type {Ordered} */
  const { ordered, left_out } = await call("POST", "dead-letters/replay", letters);
  const rest = Object.entries(left_out).map(([cause, count]) => ` ${count} left out: ${cause}.`);
  notify(`${counted(ordered, "letter")} will be replayed.${rest.join("")}`);
}

/** @param {Letter} letter */
function details({ at, node, origin, key, cause, value, headers = [], cut_from, shortened }) {
  const part = (/** @type {string} */ name, /** @type {string} */ text) => [h("h3", {}, name), h("pre", {}, text)];
  return [
    facts([
      ["Written", moment(at)],
      ["Node", code(node)],
      ["Origin", code(origin)],
    ]),
    part("Cause", cause),
    part("Key", show(key)),
    value !== undefined && part("Value", show(value, 2)),
    headers.length > 0 && part("Headers", headers.map(([name, value]) => `${show(name)}: ${show(value)}`).join("\n")),
    cut_from !== undefined && h("p", {}, `The record had ${bytes(cut_from)}, and the letter has only its beginning.`),
    shortened && h("p", {}, "This is only the beginning. ", code("potok dead-letters show"), " prints all of it."),
  ];
}

/** @type {ConsoleScreen} */
export function letters(app) {
  /** @type {Question<LetterPage>} */
  const page = new Question(app);
  let all = false;
  const load = async (/** @type {LetterPage | null} */ before) => {
    /** @type {LetterPage} */
    const { letters, next } = await call("GET", `dead-letters?all=${all}${before ? `&before=${before.next}` : ""}`);
    return { letters: [...(before?.letters ?? []), ...letters], next };
  };
  const written = () => sum(app.status.copies.flatMap(({ status }) => Object.values(status?.dead_letters ?? {})));
  let seen = 0;
  const reload = () => {
    seen = written();
    return page.ask(load(null));
  };
  const open = async (/** @type {string} */ id) => {
    try {
      /** @type {Letter} */
      const letter = await call("GET", `dead-letters/${id}`);
      const run = () => replay({ ids: [id] }).then(reload);
      ask({
        title: `Dead letter ${id}`,
        fields: details(letter),
        wide: true,
        ...(letter.replayed ? {} : { action: "Replay", run }),
      });
    } catch (refusal) {
      notify(/** @type {Error} */ (refusal).message);
    }
  };
  const replayAll = () =>
    ask({
      title: "Replay all dead letters?",
      text: "The pipeline handles each again, once. One that is still bad comes back as a new letter.",
      action: "Replay all",
      run: () => replay({ all: true }).then(reload),
    });
  const toggle = () => {
    all = !all;
    reload();
  };
  const row = (/** @type {Letter} */ { id, at, node, key, cause, origin, replayed }) => [
    h("span", { class: "nowrap", title: moment(at) }, ago(at, app.status.at)),
    [h("span", { class: "cause" }, cause), h("small", {}, faint(origin))],
    h("span", { class: "nowrap" }, code(node)),
    h("span", { class: "key" }, code(show(key))),
    [
      replayed && badge("plain", "Replayed"),
      button("Open", () => open(id), { kind: "small", name: `Open letter ${id}` }),
    ],
  ];
  const list = () => {
    const { letters = [], next = null } = page.answer ?? {};
    const why = app.graph.dead_letters
      ? "Bad records will show here, each with its cause."
      : "A bad record makes its partition wait, until you set it aside.";
    return [
      letters.length > 0
        ? table("Dead letters", ["When", "Cause", "Node", "Key", "_Actions"], letters.map(row), [10, 48, 14])
        : !next && empty("check", "No dead letters", why),
      next &&
        h(
          "p",
          { class: "footer" },
          button("Show older", () => page.ask(load(page.answer))),
        ),
    ];
  };
  reload();
  return () => {
    // Rows that are being read stay where they are.
    if (written() !== seen && page.answer?.letters.length === 0) reload();
    const tools = [
      h("label", { class: "check" }, h("input", { type: "checkbox", onchange: toggle }), "Show replayed"),
      written() > seen ? button("Show new letters", reload, { kind: "primary" }) : button("Refresh", reload),
      button("Replay all", replayAll),
    ];
    const blocked = app.status.problems.filter(({ set_aside }) => set_aside);
    return [
      problems(app, blocked),
      card({ title: "Letters", note: "the latest first", tools }, pending(page) ?? list()),
    ];
  };
}
