// The frame around the screens, and the loop that keeps the status fresh.

import { call } from "./api.js";
import { h, morph } from "./dom.js";
import { moment } from "./format.js";
import { icon } from "./icons.js";
import { condition, orders } from "./lifecycle.js";
import { badge, button, callout } from "./parts.js";
import { execution } from "./screens/execution.js";
import { letters } from "./screens/letters.js";
import { overview } from "./screens/overview.js";
import { parameters } from "./screens/parameters.js";
import { partitions } from "./screens/partitions.js";
import { state } from "./screens/state.js";
import { tasks } from "./screens/tasks.js";

const ASK_EVERY = 2_000;
/** The server gives one answer to all who ask within half a second. */
const ASK_SOON = 600;
const MOST_SAMPLES = 90;
const THEME = "potok-theme";

/** @type {{ path: string, title: string, icon: import("./icons.js").Icon, open: ConsoleScreen }[]} */
const SCREENS = [
  { path: "", title: "Overview", icon: "overview", open: overview },
  { path: "partitions", title: "Partitions", icon: "partitions", open: partitions },
  { path: "tasks", title: "Tasks", icon: "tasks", open: tasks },
  { path: "state", title: "State", icon: "state", open: state },
  { path: "letters", title: "Dead letters", icon: "letters", open: letters },
  { path: "parameters", title: "Parameters", icon: "parameters", open: parameters },
  { path: "execution", title: "Execution", icon: "execution", open: execution },
];

const frame = /** @type {HTMLElement} */ (document.getElementById("frame"));
/** @type {App | null} */
let app = null;
/** @type {{ screen: typeof SCREENS[0], draw: () => Child, visit: number } | null} */
let shown = null;
let lost = "";
let timer = 0;

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem(THEME, dataset.theme);
}

function focusScreen() {
  document.querySelector("main")?.focus({ preventScroll: true });
}

/** @param {App} app */
function sidebar({ graph }) {
  const links = SCREENS.map((screen, index) => {
    const attributes = {
      href: `#/${screen.path}`,
      "aria-current": screen === shown?.screen && "page",
      "aria-keyshortcuts": index + 1,
    };
    return h(
      "a",
      attributes,
      icon(screen.icon),
      h("span", {}, screen.title),
      h("kbd", { "aria-hidden": "true" }, index + 1),
    );
  });
  const name = h("div", {}, h("small", {}, "Potok"), h("strong", { title: graph.pipeline }, graph.pipeline));
  return h(
    "header",
    { class: "sidebar" },
    button("Skip to the screen", focusScreen, { kind: "skip" }),
    h("div", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "" }), name),
    h("nav", { "aria-label": "Screens" }, links),
    button(h("span", {}, "Theme"), switchTheme, { icon: "theme", kind: "quiet", name: "Switch the theme" }),
  );
}

function redraw() {
  if (!app || !shown) {
    morph(
      frame,
      h(
        "main",
        { class: "alone" },
        h("h1", { class: "unseen" }, "Potok"),
        h("p", { class: lost ? "error" : "loading" }, lost || "Connecting…"),
      ),
    );
    return;
  }
  const { screen, draw, visit } = shown;
  const since = `What you see is from ${moment(app.status.at)}.`;
  const warning =
    lost && callout("bad", "warning", [h("strong", {}, lost), h("p", {}, `${since} The console keeps trying.`)]);
  const health = h(
    "div",
    { class: "condition", role: "status" },
    lost ? badge("plain", "Unknown") : condition(app.status),
  );
  const top = h("div", { class: "top" }, h("h1", {}, screen.title), health, h("div", { class: "tools" }, orders(app)));
  const content = h("div", { class: "screen stack loose", "data-key": visit }, draw());
  morph(frame, [
    sidebar(app),
    h("main", { tabindex: -1 }, top, h("div", { class: "stack", role: "alert" }, warning || null), content),
  ]);
  const mark = lost || app.status.health !== "healthy" ? "⚠ " : "";
  document.title = `${mark}${screen.title} · ${app.graph.pipeline}`;
}

function route() {
  if (!app) return;
  const { pathname, searchParams } = new URL(`screen:${location.hash.slice(1)}`);
  const screen = SCREENS.find(({ path }) => pathname === `/${path}`) ?? /** @type {typeof SCREENS[0]} */ (SCREENS[0]);
  shown = { screen, draw: screen.open(app, searchParams), visit: (shown?.visit ?? 0) + 1 };
  redraw();
}

/** @param {number} delay */
function askIn(delay) {
  clearTimeout(timer);
  timer = window.setTimeout(poll, delay);
}

async function poll() {
  // A tab that nobody sees costs the pipeline nothing.
  if (document.hidden) return;
  try {
    // After a restart the copy may have another spec.
    /** @type {Graph} */
    const graph = app && !lost ? app.graph : await call("GET", "graph");
    /** @type {Overview} */
    const status = await call("GET", "status");
    const isNew = JSON.stringify(graph) !== JSON.stringify(app?.graph);
    app = Object.assign(app ?? { trail: [], redraw, refresh: () => askIn(ASK_SOON) }, { graph, status });
    const { read, written, commit_seconds } = status.rates;
    app.trail = [
      ...app.trail.slice(1 - MOST_SAMPLES),
      { at: status.at, lag: status.lag, read, written, commit_seconds },
    ];
    lost = "";
    if (isNew) route();
  } catch (refusal) {
    lost = /** @type {Error} */ (refusal).message;
  }
  askIn(ASK_EVERY);
  redraw();
}

addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  focusScreen();
});
addEventListener("keydown", ({ key, target, altKey, ctrlKey, metaKey }) => {
  const screen = /^[1-9]$/.test(key) && SCREENS[Number(key) - 1];
  const isTyping = target instanceof Element && target.closest("input:not([type=checkbox]), textarea, select, dialog");
  if (screen && !isTyping && !altKey && !ctrlKey && !metaKey) location.hash = `#/${screen.path}`;
});
document.addEventListener("visibilitychange", () => askIn(0));
document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
redraw();
poll();
