// The dialogs that make a segment or an instance.

import { ask, field } from "../../dialogs.js";
import { h } from "../../dom.js";
import { own } from "../../format.js";
import { show, typed } from "../../json.js";

/** @typedef {import("./desk.js").Desk} Desk */

const NAME = { name: "name", required: true, pattern: "[0-9A-Za-z_\\-]{1,64}" };
const NAME_HINT = "Letters, digits, _ and -.";

/**
 * @param {Desk} desk
 * @param {Segment} segment
 * @param {string | null | undefined} type
 */
function connection(desk, { connectedPipeline }, type) {
  const fitting = desk.list.instances.filter(({ instance }) => instance.type === type).map(({ name }) => name);
  const names = new Set([...(connectedPipeline ? [connectedPipeline] : []), ...fitting]);
  const options = [...names].map((name) => h("option", {}, name));
  const select = h("select", { name: "connected", required: true }, options);
  return h("label", { class: "field" }, h("span", {}, "Connected pipeline"), select);
}

/**
 * Asks for a segment's settings, and puts it at an index.
 * @param {Desk} desk
 * @param {Instance} instance
 * @param {Segment} segment
 * @param {number} index
 * @param {boolean} inserts Whether the segment that is there stays.
 */
export function editSegment(desk, instance, segment, index, inserts) {
  const { type, kind } = segment;
  const offered = desk.offered(instance.type, type);
  const keys = [...new Set([...(offered?.params ?? []), ...Object.keys(segment.params ?? {})])];
  const hint = "JSON, or plain text. Leave it empty for its default.";
  const skippable = h("input", { type: "checkbox", name: "optional", checked: segment.optional });
  const fields = [
    field("Name", { ...NAME, value: segment.name }, NAME_HINT),
    kind === "connector" && connection(desk, segment, offered?.connects),
    keys.map((key) => field(key, { name: `.${key}`, value: show(own(segment.params, key)) }, hint)),
    (kind === "point" || kind === "connector") &&
      h("label", { class: "check" }, skippable, "Skip it, with a warning, if it no longer fits the program"),
  ];
  const run = async (/** @type {Record<string, string>} */ values) => {
    const name = values.name ?? "";
    const others = inserts ? instance.segments : instance.segments.toSpliced(index, 1);
    if (others.some((other) => other.name === name)) throw new Error(`There is a segment ${name} already.`);
    const params = keys.flatMap((key) => (values[`.${key}`]?.trim() ? [[key, typed(values[`.${key}`] ?? "")]] : []));
    /** @type {Segment} */
    const made = {
      name,
      type,
      kind,
      ...(values.connected && { connectedPipeline: values.connected }),
      ...((offered ?? segment).collection && { collection: true }),
      ...(values.optional && { optional: true }),
      ...(params.length > 0 && { params: Object.fromEntries(params) }),
    };
    desk.edit({ ...instance, segments: others.toSpliced(index, 0, made) }, `${name} is segment ${index + 1}.`);
  };
  const [title, action] = inserts ? [`Add ${type}`, "Add"] : [`Edit ${segment.name}`, "Apply"];
  ask({ title, text: offered?.about.replaceAll("`", ""), fields, action, run });
}

/**
 * Adds a point or a connector before the finish, and puts a start or a finish in place of the one that is there.
 * @param {Desk} desk
 * @param {Instance} instance
 * @param {OfferedSegment} offered
 */
export function addSegment(desk, instance, { name: type, kind }) {
  const { segments } = instance;
  let name = type;
  for (let number = 2; segments.some((segment) => segment.name === name); number++) name = `${type}-${number}`;
  const finish = segments.findIndex((segment) => segment.kind === "finish");
  const index = kind === "start" ? 0 : finish < 0 ? segments.length : finish;
  const replaces = (kind === "start" || kind === "finish") && segments[index]?.kind === kind;
  editSegment(desk, instance, { name, type, kind }, index, !replaces);
}

/**
 * @param {Desk} desk
 * @param {Instance} instance
 */
export function copyInstance(desk, { name: original, type, segments }) {
  const hasSubjects = desk.catalog.types.some((each) => each.name === type && each.subjects);
  const fields = [
    field("Name", NAME, NAME_HINT),
    hasSubjects && field("Subject", { name: "subject" }, "For inputs with this subject, it wins over the default."),
  ];
  const run = async (/** @type {Record<string, string>} */ { name = "", subject = "" }) => {
    if (desk.instances.some((other) => other.name === name)) throw new Error(`There is an instance ${name} already.`);
    desk.edit({ name, type, segments, ...(subject.trim() && { subject: subject.trim() }) }, `${name} is a copy.`);
  };
  ask({ title: `Copy ${original}`, text: "The copy does not run until you store it.", fields, action: "Copy", run });
}
