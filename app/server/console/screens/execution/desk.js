// What is stored, and the edits that are not. The server checks each edit.

import { call } from "../../api.js";
import { notify } from "../../dialogs.js";
import { show } from "../../json.js";

/**
 * @typedef {object} Draft
 * @property {Instance} instance
 * @property {Instance | undefined} base What was stored when the editing began.
 * @property {InstanceProblem[] | null} problems Null while it is being checked.
 */

/**
 * By name. They outlast a visit to another screen.
 * @type {Map<string, Draft>}
 */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/**
 * Whether two instances are the same, whatever the order of their keys.
 * @param {Instance | undefined} a
 * @param {Instance | undefined} b
 */
export function same(a, b) {
  const segment = (/** @type {Segment} */ { params = {}, ...rest }) =>
    [rest, params].map((fields) => Object.entries(fields).sort(([x], [y]) => x.localeCompare(y)));
  const [first, second] = [a, b].map((each) => show([each?.type, each?.subject, each?.segments.map(segment)]));
  return first === second;
}

export class Desk {
  isLoaded = false;
  /** @type {Catalog} */
  catalog = { types: [], segments: [] };
  /** @type {InstanceList} */
  list = { version: -1, instances: [], problems: [] };
  /**
   * The latest first.
   * @type {InstanceVersion[]}
   */
  versions = [];
  /** What a screen reader is told of the last edit. */
  said = "";
  #selected;

  /**
   * @param {App} app
   * @param {string} selected
   */
  constructor(app, selected) {
    this.app = app;
    this.#selected = selected;
  }

  async load() {
    /** @type {[Catalog, InstanceList, { versions: InstanceVersion[] }]} */
    const [catalog, list, { versions }] = await Promise.all([
      call("GET", "execution/catalog"),
      call("GET", "execution/instances"),
      call("GET", "execution/history?limit=500"),
    ]);
    if (list.version < this.list.version) return;
    Object.assign(this, { catalog, list, versions, isLoaded: true });
    for (const draft of drafts.values()) this.#check(draft);
  }

  /** Each instance as it is being edited, by type and with a default first. */
  get instances() {
    const names = new Set([...this.list.instances.map(({ name }) => name), ...drafts.keys()]);
    const all = [...names].flatMap((name) => drafts.get(name)?.instance ?? this.stored(name)?.instance ?? []);
    const order = (/** @type {Instance} */ { type, name }) => `${type} ${this.stored(name)?.default ? 0 : 1} ${name}`;
    return all.sort((a, b) => order(a).localeCompare(order(b)));
  }

  get current() {
    return this.instances.find(({ name }) => name === this.#selected) ?? this.instances[0];
  }

  /** @param {string} name */
  select(name) {
    this.#selected = name;
    history.replaceState(null, "", `#/execution?${new URLSearchParams({ instance: name })}`);
    this.app.redraw();
  }

  /** @param {string} name */
  stored(name) {
    return this.list.instances.find((each) => each.name === name);
  }

  /** @param {string} name */
  draft(name) {
    return drafts.get(name);
  }

  /**
   * What is on offer under a name, for a pipeline type. What is written for the type wins over what is written for all.
   * @param {string} type
   * @param {string} name
   */
  offered(type, name) {
    return this.catalog.segments.findLast(
      (each) => each.name === name && (each.types.length === 0 || each.types.includes(type)),
    );
  }

  /**
   * @param {Instance} instance
   * @param {string} said
   */
  edit(instance, said) {
    const [before, stored] = [drafts.get(instance.name), this.stored(instance.name)?.instance];
    const draft = { instance, base: before ? before.base : stored, problems: null };
    if (same(instance, stored)) drafts.delete(instance.name);
    else drafts.set(instance.name, draft);
    this.said = said;
    this.select(instance.name);
    this.#check(draft);
  }

  /** @param {string} name */
  discard(name) {
    drafts.delete(name);
    this.app.redraw();
  }

  /**
   * What makes a change, unless someone else has stored one since it was asked for.
   * @param {string} method
   * @param {string} path
   * @param {object} body
   * @param {string} name The instance whose draft it ends.
   */
  storing(method, path, body, name) {
    const if_version = this.list.version;
    return async () => {
      this.list = await call(method, `execution/${path}`, { ...body, if_version });
      this.discard(name);
      notify(`Version ${this.list.version} is in force.`);
      this.app.refresh();
    };
  }

  /** @param {Draft} draft */
  async #check(draft) {
    if (drafts.get(draft.instance.name) !== draft) return;
    try {
      /** @type {{ problems: InstanceProblem[] }} */
      const { problems } = await call("POST", "execution/validate", { store: [draft.instance] });
      draft.problems = problems;
    } catch (refusal) {
      const { message } = /** @type {Error} */ (refusal);
      draft.problems = [{ instance: null, segment: null, message, mend: "", skipped: false }];
    }
    this.app.redraw();
  }
}
