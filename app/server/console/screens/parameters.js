// Dynamic parameters, and their history.

import { call, Question } from "../api.js";
import { ask, field, notify } from "../dialogs.js";
import { h } from "../dom.js";
import { ago, moment, own, words } from "../format.js";
import { show, typed } from "../json.js";
import { badge, button, card, code, empty, faint, pending, table } from "../parts.js";

const LIMITS = ["batch_size", "rate"];

/** @param {unknown} value */
function setting(value) {
  return value === undefined ? faint("default") : code(show(value));
}

/**
 * What a version has changed.
 * @param {ControlVersion} version
 * @param {Partial<ControlVersion>} before
 */
function changes({ values, state }, { values: old = {}, state: oldState = "running" }) {
  const fields = Object.keys({ ...old, ...values }).flatMap((target) =>
    Object.keys({ ...own(old, target), ...own(values, target) }).flatMap((name) => {
      const [from, to] = [old, values].map((each) => own(own(each, target), name));
      return show(from) === show(to)
        ? []
        : [h("p", {}, faint(`${target} `), `${name} `, setting(from), " → ", setting(to))];
    }),
  );
  return [state !== oldState && h("p", {}, `${words(oldState)} → ${state}`), fields];
}

/** @type {ConsoleScreen} */
export function parameters(app) {
  /** @type {Question<VersionPage & { current: ControlVersion }>} */
  const question = new Question(app);
  let followed = -1;
  const load = async (/** @type {VersionPage | null} */ before) => {
    /** @type {VersionPage} */
    const page = await call("GET", `parameters/history${before ? `?before=${before.next}` : ""}`);
    const versions = [...(before?.versions ?? []), ...page.versions];
    return {
      versions,
      next: page.next,
      current: versions[0] ?? /** @type {ControlVersion} */ (await call("GET", "parameters")),
    };
  };

  /**
   * What stores a change, unless someone else has stored one since the dialog was opened.
   * @param {string} method
   * @param {string} path
   * @param {(fields: Record<string, string>) => object} body
   */
  const storing = (method, path, body) => {
    const if_version = question.answer?.current.version;
    return async (/** @type {Record<string, string>} */ fields) => {
      /** @type {ControlVersion} */
      const stored = await call(method, path, { ...body(fields), if_version });
      notify(`Version ${stored.version} is in force.`);
      await question.ask(load(null));
    };
  };

  /** @type {(target: string, name?: string, value?: unknown) => void} */
  const edit = (target, name, value) => {
    const fields = [
      !name && field("Field", { name: "field", required: true }),
      field("Value", { name: "value", required: true, value: show(value) }, "JSON, or plain text such as 30s."),
    ];
    const run = storing("PATCH", "parameters", ({ field = name ?? "", value = "" }) => ({
      target,
      set: { [field.trim()]: typed(value) },
    }));
    ask({ title: `Set ${name ?? "a field"} of ${target}`, fields, action: "Save", run });
  };

  /** @type {(target: string, name: string) => void} */
  const unset = (target, name) => {
    const run = storing("PATCH", "parameters", () => ({ target, unset: [name] }));
    ask({
      title: `Unset ${name} of ${target}?`,
      text: "It gets the default of its type, not the spec's value.",
      action: "Unset",
      run,
    });
  };

  const rollBack = (/** @type {number} */ to) => {
    const text = "Its parameters are stored as a new version. The lifecycle stays as it is.";
    ask({
      title: `Roll back to version ${to}?`,
      text,
      action: "Roll back",
      run: storing("POST", "parameters/rollback", () => ({ to })),
    });
  };

  /** @type {(target: Graph["targets"][0], current: ControlVersion) => Child} */
  const targetCard = ({ name: target, spec }, current) => {
    const [values, isLimits] = [own(current.values, target), target.endsWith(":limits")];
    const rows = [...new Set([...(isLimits ? LIMITS : []), ...Object.keys({ ...spec, ...values })])].map((name) => {
      const [value, given] = [own(values, name), own(spec, name)];
      const act = (/** @type {string} */ verb, /** @type {() => void} */ onclick) =>
        button(verb, onclick, { kind: "small", name: `${verb} ${name} of ${target}` });
      return [
        h("strong", {}, name),
        [setting(value), " ", show(value) !== show(given) && badge("info", "Changed")],
        setting(given),
        [act("Edit", () => edit(target, name, value)), value !== undefined && act("Unset", () => unset(target, name))],
      ];
    });
    const tools =
      !isLimits && button("Set a field", () => edit(target), { kind: "small", name: `Set a field of ${target}` });
    const body =
      rows.length > 0
        ? table(target, ["Field", "In force", "In the spec", "_Actions"], rows, [22, 32, 22])
        : empty("parameters", "Every field has its default");
    return card({ title: target, tools }, body);
  };

  /** @type {(page: VersionPage, current: ControlVersion) => Child} */
  const historyCard = ({ versions, next }, current) => {
    // The last version of a page is shown with the next, where it can be compared.
    const shown = next === null ? versions : versions.slice(0, -1);
    const items = shown.map((version, index) => {
      const { version: number, reason, at, values } = version;
      const differs = show(values) !== show(current.values);
      const back =
        differs &&
        button("Roll back", () => rollBack(number), { kind: "small", name: `Roll back to version ${number}` });
      const title = h(
        "p",
        {},
        h("strong", {}, words(reason)),
        " ",
        h("span", { class: "faint", title: moment(at) }, ago(at, app.status.at)),
      );
      const mark = h("span", { class: `chip ${index === 0 ? "info" : "plain"}` }, number);
      return h(
        "li",
        {},
        mark,
        h("div", {}, title, changes(version, versions[index + 1] ?? {})),
        index === 0 ? badge("info", "In force") : back,
      );
    });
    const more =
      next !== null &&
      h(
        "p",
        { class: "footer" },
        button("Show older", () => question.ask(load(question.answer))),
      );
    return card(
      { title: "History" },
      versions.length > 0 ? h("ol", { class: "history" }, items) : empty("clock", "Nothing has been changed yet"),
      more,
    );
  };

  return () => {
    if (followed !== app.status.version) {
      followed = app.status.version;
      question.ask(load(null));
    }
    const { answer } = question;
    if (!answer) return pending(question);
    const targets = h(
      "div",
      { class: "stack loose" },
      app.graph.targets.map((target) => targetCard(target, answer.current)),
    );
    return [
      h("div", { class: "stack" }, pending(question)),
      h("div", { class: "columns" }, targets, historyCard(answer, answer.current)),
    ];
  };
}
