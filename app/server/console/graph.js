// The pipeline's graph, with what flows through it.

import { h, svg } from "./dom.js";
import { own, short, sum } from "./format.js";
import { icon } from "./icons.js";
import { HEIGHT, layOut, WIDTH } from "./layout.js";
import { badge } from "./parts.js";

const MARGIN = 12;
/** How far below its ends a link that points back swings. */
const SWING = 44;
/** The graph shrinks to this share of its size before it scrolls. */
const LEAST_SCALE = 0.72;
const ROLES = {
  input: "Input",
  output: "Output",
  between: "Topic",
  repartition: "Repartition",
  lookup: "Lookup",
  state: "State",
  ticks: "Ticks",
};

/**
 * Lag is worth a look once it is more than a few seconds' work.
 * @param {number} lag
 * @param {number} rate
 * @returns {Tone}
 */
export function lagTone(lag, rate) {
  return lag > Math.max(5 * rate, 10) ? "warn" : "plain";
}

/**
 * @param {string} kind
 * @param {Child} label
 * @param {string} name
 * @param {Child} figures
 */
function box(kind, label, name, figures) {
  const head = h("span", { class: "label" }, icon(kind.startsWith("node") ? "node" : "topic"), h("span", {}, label));
  return h(
    "div",
    { class: `vertex ${kind}`, title: name },
    head,
    h("strong", {}, name),
    h("span", { class: "figures" }, figures),
  );
}

/**
 * @param {GraphTopic} topic
 * @param {App} app
 */
function topicBox({ name, stream, role, id }, { status, graph }) {
  const partitions = status.partitions.filter(({ topic }) => topic === name);
  const read = graph.links
    .filter(({ from }) => from === id)
    .map(({ input }) => own(status.rates.inputs, input ?? "") ?? 0);
  const rate = own(status.rates.sent, name) ?? Math.max(0, ...read);
  const lag = sum(partitions.map(({ lag }) => lag));
  const isBlocked = status.problems.some(({ set_aside }) => set_aside?.startsWith(`${name}:`));
  const figures = [
    h("span", {}, role === "lookup" || role === "state" ? "compacted" : `${short(rate)}/s`),
    partitions.length > 0 && badge(isBlocked ? "bad" : lagTone(lag, rate), `lag ${short(lag)}`),
  ];
  return box(`topic ${isBlocked ? "blocked" : ""}`, ROLES[role], stream ?? name.split(".").at(-1) ?? name, figures);
}

/**
 * @param {GraphNode} node
 * @param {App} app
 */
function nodeBox(node, { status }) {
  const { inputs = 0, timers = 0, busy = 0 } = own(status.rates.nodes, node.name) ?? {};
  const isBlocked = status.problems.some(
    ({ task, detail }) => task !== null && detail?.startsWith(`\`${node.name}\` failed`),
  );
  const load = isBlocked ? badge("bad", "failing") : h("span", { class: "faint" }, `${Math.round(100 * busy)}% busy`);
  return box(`node ${isBlocked ? "blocked" : ""}`, node.function, node.name, [
    h("span", {}, `${short(inputs + timers)}/s`),
    load,
  ]);
}

/**
 * @param {GraphLink} link
 * @param {import("./layout.js").Place[]} route
 * @param {Rates} rates
 */
function line(link, route, rates) {
  const [from, to] = /** @type {[typeof route[0], typeof route[0]]} */ ([route[0], route.at(-1)]);
  if (to.column <= from.column) {
    const [start, end, low] = [from.x + WIDTH * 0.6, to.x + WIDTH * 0.4, Math.max(from.y, to.y) + HEIGHT / 2 + SWING];
    const d = `M${start} ${from.y + HEIGHT / 2}C${start} ${low} ${end} ${low} ${end} ${to.y + HEIGHT / 2}`;
    return svg("g", { class: "link lookup" }, svg("path", { d }));
  }
  let d = `M${from.x + WIDTH} ${from.y}`;
  route.reduce((last, place) => {
    const middle = (last.x + WIDTH + place.x) / 2;
    d += `C${middle} ${last.y} ${middle} ${place.y} ${place.x} ${place.y}${place === to ? "" : `h${WIDTH}`}`;
    return place;
  });
  const rate =
    link.kind === "stream" ? (link.input ? own(rates.inputs, link.input) : own(rates.streams, link.name)) : 0;
  return svg(
    "g",
    { class: `link ${link.kind} ${rate ? "flowing" : ""}` },
    svg("title", {}, link.kind === "stream" ? `${link.name}: ${short(rate ?? 0)}/s` : `${link.kind} ${link.name}`),
    svg("path", { d }),
    svg("path", { d, class: "drops" }),
    svg("path", { d: `M${to.x} ${to.y}l-8 -4.5v9z`, class: "head" }),
  );
}

/**
 * Lays the graph out, and returns what draws it.
 * @param {App} app
 */
export function graphOf(app) {
  const { topics, nodes, links } = app.graph;
  const { at, routes, ...size } = layOut(
    [...topics, ...nodes].map(({ id }) => id),
    links,
  );
  const swings = routes.some((route) => (route.at(-1)?.column ?? 0) <= (route[0]?.column ?? 0));
  const [width, height] = [size.width + 2 * MARGIN, size.height + 2 * MARGIN + (swings ? SWING : 0)];
  const vertices = [...topics, ...nodes].sort((a, b) => at(a.id).column - at(b.id).column);
  return () => {
    const boxes = vertices.map((vertex) => {
      const { x, y } = at(vertex.id);
      const content = "role" in vertex ? topicBox(vertex, app) : nodeBox(vertex, app);
      return svg("foreignObject", { x, y: y - HEIGHT / 2, width: WIDTH, height: HEIGHT }, content);
    });
    const lines = links.map((link, index) => line(link, routes[index] ?? [], app.status.rates));
    const style = `max-width: ${width}px; min-width: ${Math.round(LEAST_SCALE * width)}px;`;
    const drawing = svg("svg", { viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`, style }, lines, boxes);
    return h(
      "div",
      { class: "graph", role: "group", "aria-label": "Topics and nodes, from the inputs to the outputs", tabindex: 0 },
      drawing,
    );
  };
}
