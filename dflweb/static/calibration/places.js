// Choosing where to be, for each kind of capture. Each returns a function that gives the points.

import { set, svg } from "../js/dom.js";
import { length } from "../js/format.js";
import { onPress } from "../setup/forms.js";
import { Handles, middleOf, onMapClick } from "../setup/points.js";

const LOOKS = { done: { tone: "ok", label: "✓" }, redo: { tone: "danger", label: "redo" } };

function standing(map, guide, ui, isIdle) {
  const { cells } = guide;
  const chooser = ui.start.elements.cell;
  const asked = Number(new URLSearchParams(location.search).get("cell"));
  let place;

  function choose(chosen) {
    place = chosen;
    const where = `${length(place.x, 2)}, ${length(place.y, 2)}`;
    ui.target.textContent = place.number ? `Stand on cell ${place.number}, at ${where}` : `Stand at ${where}`;
    if (chooser) chooser.value = place.number - 1;
    map.setGeometry({ ...map.geometry, cells: cells.length ? cells : [place] });
    map.markCells((cell) => (cell === place ? { tone: "current", label: cell.number } : LOOKS[cell.state] ?? { label: cell.number }));
  }

  const away = (cell, { x, y }) => Math.hypot(cell.x - x, cell.y - y);
  const nearest = (at) => (cells.length ? cells.reduce((a, b) => (away(b, at) < away(a, at) ? b : a)) : at);
  onMapClick(map, (at) => isIdle() && choose(nearest(at)));
  chooser?.addEventListener("change", () => choose(cells[chooser.value]));
  history.replaceState(null, "", location.pathname); // Afterwards, go on to the next cell.
  choose(cells[(asked || guide.next || 1) - 1] ?? cells[0] ?? middleOf(map));
  return () => [[place.x, place.y]];
}

function walk(map, guide, ui, isIdle) {
  const placesOf = (pairs) => pairs.map(([x, y]) => ({ x, y }));
  const route = placesOf(guide.retry ?? guide.route);
  const line = map.overlay.appendChild(svg("polyline", { class: "map-line route" }));
  const points = () => (isIdle() ? route : []);
  const trace = () => set(line, { points: points().map(({ x, y }) => map.toPixels(x, y)).join(" ") });
  const splice = (...how) => {
    route.splice(...how);
    map.setGeometry(map.geometry);
  };
  new Handles(map, {
    points, moved: trace, name: (index) => `Waypoint ${index + 1}`, label: (index) => index + 1, remove: (index) => splice(index, 1),
  });
  map.onDraw(trace);
  map.show("cells", false);
  map.element.classList.add("editing");
  onMapClick(map, (place) => isIdle() && splice(route.length, 0, place));
  onPress(ui.shorten, () => splice(-1, 1));
  onPress(ui.suggest, () => splice(0, route.length, ...placesOf(guide.route)));
  onPress(ui.clear, () => splice(0));
  return () => route.map(({ x, y }) => [x, y]);
}

function vacant(map) {
  map.show("cells", false);
  return () => [];
}

export const CHOOSERS = { vacant, standing, walk };

/** Returns a function that shows a running capture's points, and the way to the `next` of them. */
export function directions(map) {
  const line = map.overlay.appendChild(svg("polyline", { class: "map-line route" }));
  let leg = [];
  map.onDraw(() => set(line, { points: leg.map((point) => map.toPixels(...point)).join(" ") }));
  return ({ kind, points }, next) => {
    leg = points.slice(Math.max(next - 1, 0), next + 1);
    map.show("cells", true);
    map.markCells((_, index) => ({
      tone: index === next ? "current" : index < next ? "ok" : "",
      label: kind === "walk" ? index + 1 : null,
    }));
    map.setGeometry({ ...map.geometry, cells: points.map(([x, y]) => ({ x, y })) });
  };
}
