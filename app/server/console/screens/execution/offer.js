// The segments and the pipeline types that the program has.

import { h } from "../../dom.js";
import { badge, button, card, code, faint, table } from "../../parts.js";
import { prose } from "./editor.js";
import { addSegment } from "./forms.js";

const KINDS = ["point", "connector", "start", "finish"];

/**
 * @param {Catalog} catalog
 * @param {string} type
 */
function fitting({ types, segments }, type) {
  const changes = types.some((each) => each.name === type && each.access === "change");
  const supports = segments.filter((each) => each.types.length === 0 || each.types.includes(type));
  const allowed = supports.filter((each) => changes || each.access === "read");
  return allowed.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

/**
 * @param {import("./desk.js").Desk} desk
 * @param {Instance} instance
 */
export function segmentsOnOffer(desk, instance) {
  const items = fitting(desk.catalog, instance.type).map((offered) => {
    const { name, about, kind, access } = offered;
    const verb = kind === "start" || kind === "finish" ? "Use" : "Add";
    const marks = [kind !== "point" && badge("plain", kind), access === "change" && badge("info", "changes")];
    return h(
      "li",
      {},
      h("div", {}, h("p", { class: "names" }, code(name), marks), h("p", { class: "faint" }, prose(about))),
      button(verb, () => addSegment(desk, instance, offered), { kind: "small", name: `${verb} ${name}` }),
    );
  });
  return card({ title: "Segments on offer", note: `for ${instance.type}` }, h("ul", { class: "offer" }, items));
}

/** @param {Catalog} catalog */
export function typesOnOffer(catalog) {
  const rows = catalog.types.map(({ name, about, access, input, result }) => [
    [h("strong", {}, name), h("p", {}, prose(about))],
    h("span", { class: "nowrap" }, code(input), " → ", result ? code(result) : faint("nothing")),
    badge(access === "change" ? "info" : "plain", access === "change" ? "changes" : "only reads"),
    fitting(catalog, name)
      .map((segment) => segment.name)
      .join(", "),
  ]);
  const headings = ["Type", "Input and result", "Access", "Segments"];
  return card({ title: "Pipeline types" }, table("Pipeline types", headings, rows, [32]));
}
