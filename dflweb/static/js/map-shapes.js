// The parts of a map that stand still, as SVG elements in a viewport's pixels.

import { svg } from "./dom.js";
import { fromUnits, toUnits } from "./format.js";

const GRID_PX = 48;
const LETTER_PX = 9;
const LEAST_LETTERS = 12;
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
  const scaleBar = fromUnits(step) * view.scale + 12;
  return [
    svg("path", { class: "map-grid", d: lines.join("") }),
    ...columns.filter(inside(view.width - scaleBar)).map(([value, x]) => svg("text", { class: "map-axis", x, y: view.height - 9 }, value)),
    ...rows.filter(inside(view.height)).map(([value, y]) => svg("text", { class: "map-axis from-left", x: 5, y }, value)),
  ];
}

/** The widest stretch inside a polygon at half its height, which is inside however it bends. */
function waist(corners) {
  const heights = corners.map(([, y]) => y);
  const y = (Math.min(...heights) + Math.max(...heights)) / 2;
  const crossings = corners.flatMap(([x0, y0], index) => {
    const [x1, y1] = corners.at(index - 1);
    return y0 > y !== y1 > y ? x0 + ((x1 - x0) * (y - y0)) / (y1 - y0) : [];
  }).sort((a, b) => a - b);
  let widest = { x: corners[0][0], y, width: 0 };
  for (let index = 1; index < crossings.length; index += 2) {
    const width = crossings[index] - crossings[index - 1];
    if (width > widest.width) widest = { x: crossings[index] - width / 2, y, width };
  }
  return widest;
}

export function zone(view, { id, name, kind, polygon }, mark) {
  if (!polygon.length) return null;
  const { x, y, width } = waist(polygon.map((corner) => view.toPixels(...corner)));
  const [letters, room] = [[...name], Math.max(Math.floor(width / LETTER_PX), LEAST_LETTERS)];
  const short = letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : name;
  const remark = kind === "ignore" ? "ignored" : mark?.label;
  return svg("g", { class: `map-zone kind-${kind} ${mark?.tone ?? ""}`, "data-zone": id },
    svg("polygon", { points: points(view, polygon) }),
    svg("text", { class: "map-label", x, y }, short),
    remark && svg("text", { class: "map-label", x, y: y + 14 }, remark));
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
