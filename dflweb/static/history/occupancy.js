// Where people spent their time: as heat for a map, and by zone.

import { el } from "../js/dom.js";
import { duration } from "../js/format.js";

const MOST_SQUARES = 500; // Along a side; a larger site gets larger squares.

/** The heat, and the seconds of its hottest square. A root keeps paths visible beside a desk. */
export function occupancyHeat({ cell, places }) {
  if (!places.length) return { heat: null, most: 0 };
  const range = (axis) => places.reduce(([low, high], place) => [Math.min(low, place[axis]), Math.max(high, place[axis])], [Infinity, -Infinity]);
  const [[left, right], [bottom, top]] = [range(0), range(1)];
  const side = cell * Math.ceil((Math.max(right - left, top - bottom) + cell) / cell / MOST_SQUARES);
  const index = (value, least) => Math.round((value - least) / side) + 1; // A clear rim all round.
  const [columns, rows] = [index(right, left) + 2, index(top, bottom) + 2];
  const seconds = new Float32Array(columns * rows);
  for (const [x, y, spent] of places) seconds[index(y, bottom) * columns + index(x, left)] += spent;
  const most = seconds.reduce((a, b) => Math.max(a, b));
  const [x0, y0] = [left - 1.5 * side, bottom - 1.5 * side];
  const extent = [x0, y0, x0 + columns * side, y0 + rows * side];
  return { heat: { values: seconds.map((spent) => Math.sqrt(spent / most)), rows, columns, extent, palette: "dwell" }, most };
}

export function zoneTimes({ seconds, zones }) {
  const bar = (name, spent) => el("div", { class: "job" },
    el("div", { class: "row spread" }, el("span", {}, name), el("strong", {}, duration(spent))),
    el("progress", { max: seconds || 1, value: spent, "aria-hidden": "true" }));
  return [
    bar("Whole site", seconds),
    ...zones.map((zone) => bar(zone.name, zone.seconds)),
    el("p", { class: "muted small" }, "As recorded, summed over people.", zones.length ? "" : " The site has no zones."),
  ];
}
