// Line drawings, 20 by 20.

import { svg } from "./dom.js";

const PATHS = {
  overview: "M2.5 7.5h4v5h-4zM13.5 3h4v5h-4zM13.5 12h4v5h-4zM6.5 10H10m3.5-4.5H10v9h3.5",
  partitions: "M3 5h14M3 10h8M3 15h11",
  tasks: "M3 3h5.5v5.5H3zM11.5 3H17v5.5h-5.5zM3 11.5h5.5V17H3zM11.5 11.5H17V17h-5.5z",
  state: "M4 5c0-3.3 12-3.3 12 0S4 8.3 4 5v10c0 3.3 12 3.3 12 0V5M4 10c0 3.3 12 3.3 12 0",
  letters: "M2.5 4.5h15v11h-15zM2.5 5.5 10 11l7.5-5.5",
  parameters: "M3 6h7m4 0h3M3 14h3m4 0h7M10 6a2 2 0 1 0 4 0 2 2 0 1 0-4 0M6 14a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  execution: "M3 3h4v4H3zM3 13h4v4H3zM5 7v6M10.5 5H17M10.5 10H17M10.5 15H17",
  up: "M10 16V4M5 9l5-5 5 5",
  down: "M10 4v12M5 11l5 5 5-5",
  remove: "M5 5l10 10M15 5 5 15",
  edit: "M4 16l1-4 8-8 3 3-8 8zM11.5 5.5l3 3",
  pause: "M7 4.5v11M13 4.5v11",
  play: "M6 4v12l10-6z",
  drain: "M10 3v9m-4-4 4 4 4-4M4 16.5h12",
  stop: "M5 5h10v10H5z",
  warning: "M10 3 2.5 16.5h15zM10 8.5v3.5m0 2.2v.1",
  clock: "M2.5 10a7.5 7.5 0 1 0 15 0 7.5 7.5 0 1 0-15 0M10 6v4l2.5 2",
  search: "M3 8.5a5.5 5.5 0 1 0 11 0 5.5 5.5 0 1 0-11 0M12.5 12.5 17 17",
  check: "M4 10.5 8 14.5 16 5.5",
  theme: "M16.5 11.5a7 7 0 0 1-8-8 7 7 0 1 0 8 8z",
  topic: "M2.5 6h15v8h-15zM7.5 6v8m5-8v8",
  node: "M13.5 3.5C10 3 9.8 5 9.5 10S9 17 5.5 16.5M6.5 8.5h6.5",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
