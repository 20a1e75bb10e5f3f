// The versions of one instance.

import { call } from "../../api.js";
import { ask, notify } from "../../dialogs.js";
import { h } from "../../dom.js";
import { ago, moment, words } from "../../format.js";
import { badge, button, card } from "../../parts.js";

const MOST_SHOWN = 20;

/**
 * @param {import("./desk.js").Desk} desk
 * @param {string} name
 * @param {number} to
 */
async function rollBack(desk, name, to) {
  const run = desk.storing("POST", "rollback", { to, names: [name] }, name);
  /** @type {InstanceList} */
  const { instances } = await call("GET", `execution/instances?version=${to}`);
  const segments = instances.find((each) => each.name === name)?.instance.segments ?? [];
  const text = `It is stored again as it was: ${segments.map((segment) => segment.name).join(" → ")}.`;
  ask({ title: `Roll ${name} back to version ${to}?`, text, action: "Roll back", run });
}

/**
 * @param {import("./desk.js").Desk} desk
 * @param {Instance} instance
 */
export function history(desk, { name }) {
  const versions = desk.versions.filter(({ stored, removed }) => [...stored, ...removed].includes(name));
  const items = versions.slice(0, MOST_SHOWN).map(({ version, at, reason, removed }, index) => {
    const isInForce = index === 0 && !removed.includes(name);
    const back = () => rollBack(desk, name, version).catch((refusal) => notify(refusal.message));
    const when = h("span", { class: "faint", title: moment(at) }, ago(at, desk.app.status.at));
    return h(
      "li",
      {},
      h("span", { class: `chip ${isInForce ? "info" : "plain"}` }, version),
      h("div", {}, h("p", {}, h("strong", {}, words(reason.replace("execution ", ""))), " ", when)),
      isInForce
        ? badge("info", "In force")
        : !removed.includes(name) &&
            button("Roll back", back, { kind: "small", name: `Roll back to version ${version}` }),
    );
  });
  return items.length > 0 && card({ title: `History of ${name}` }, h("ol", { class: "history" }, items));
}
