// The parts of a map that stand still, as SVG elements in a viewport's pixels.

import { svg } from "./dom.js";
import { fromUnits, toUnits } from "./format.js";

const GRID_PX = 48;
const SIGNS = { danger: "×", warn: "!", ok: "✓" };

export const points = (view, corners) => corners.map(([x, y]) => view.toPixels(x, y).join()).join(" ");
const at = (view, { x, y }) => `translate(${view.toPixels(x, y)})`;

/** The grid's spacing in the site's units: 1, 2 or 5 times a power of ten. */
export function gridStep(view) {
  const least = toUnits(GRID_PX / view.scale);
  const power = 10 ** Math.floor(Math.log10(least));
  return Number([1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least).toPrecision(1));
}

function multiples(step, from, to) {
  const first = Math.ceil(toUnits(from) / step);
  const length = Math.floor(toUnits(to) / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

export function grid(view) {
  const [x0, y0, x1, y1] = view.bounds();
  const step = gridStep(view);
  const columns = multiples(step, x0, x1).map((value) => [value, view.toPixels(fromUnits(value), 0)[0]]);
  const rows = multiples(step, y0, y1).map((value) => [value, view.toPixels(0, fromUnits(value))[1]]);
  const lines = [...columns.map(([, x]) => `M${x} 0V${view.height}`), ...rows.map(([, y]) => `M0 ${y}H${view.width}`)];
  const inside = (size) => ([, pixel]) => pixel > 20 && pixel < size - 20;
  return [
    svg("path", { class: "map-grid", d: lines.join("") }),
    ...columns.filter(inside(view.width)).map(([value, x]) => svg("text", { class: "map-axis", x, y: view.height - 9 }, value)),
    ...rows.filter(inside(view.height)).map(([value, y]) => svg("text", { class: "map-axis from-left", x: 5, y }, value)),
  ];
}

export function zone(view, { id, name, kind, polygon }, mark) {
  if (!polygon.length) return null;
  const [x, y] = polygon.map((corner) => view.toPixels(...corner)).reduce((a, b) => (b[0] + b[1] < a[0] + a[1] ? b : a));
  const label = [kind === "ignore" ? `${name} (ignored)` : name, mark?.label].filter(Boolean).join(" · ");
  return svg("g", { class: `map-zone kind-${kind} ${mark?.tone ?? ""}`, "data-zone": id },
    svg("polygon", { points: points(view, polygon) }),
    svg("text", { class: "map-label from-left", x: x + 9, y: y + 14 }, label));
}

/** `room` is how many pixels a cell has to itself; a label that would not fit is left to the title. */
export function cell(view, place, index, mark, room) {
  const labelled = mark?.label != null && room >= 24;
  const radius = labelled ? Math.min(room / 2 - 1, 16) : mark ? Math.min(Math.max(room / 2 - 2, 3), 8) : 2.5;
  return svg("g", { class: `map-cell ${mark ? `marked ${mark.tone ?? ""}` : ""}`, "data-cell": index, transform: at(view, place) },
    svg("title", {}, mark?.title ?? [`Cell ${index + 1}`, mark?.label].filter(Boolean).join(": ")),
    svg("circle", { r: mark?.tone === "current" ? Math.max(radius, 9) : radius }),
    labelled && svg("text", {}, mark.label));
}

/** A short name goes beyond the nearest side of the nodes' `extent`, where no link crosses it. */
export function node(view, place, mark, [x0, y0, x1, y1]) {
  const half = SIGNS[mark?.tone] ? 8 : 6;
  const label = [place.id, mark?.label].filter((part) => part != null && part !== "").join(" ");
  const beside = label.length <= 2 && Math.min(place.x - x0, x1 - place.x) < Math.min(place.y - y0, y1 - place.y);
  const offset = beside
    ? { x: (place.x < (x0 + x1) / 2 ? -1 : 1) * (half + 12) }
    : { y: (place.y < (y0 + y1) / 2 ? 1 : -1) * (half + 9) };
  return svg("g", { class: `map-node ${mark?.tone ?? ""}`, "data-node": place.id, transform: at(view, place) },
    svg("title", {}, mark?.title ?? `Node ${label}`),
    svg("rect", { x: -half, y: -half, width: 2 * half, height: 2 * half, rx: 3 }),
    SIGNS[mark?.tone] && svg("text", { class: "map-sign" }, SIGNS[mark.tone]),
    svg("text", { class: "map-label", ...offset }, label));
}
