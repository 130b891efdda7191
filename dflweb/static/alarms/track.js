// Draws an incident's whole track, its zones and its faulty nodes on the replay's map.
import { readJson, svg } from "../js/dom.js";
import "./follow.js";

await customElements.whenDefined("site-replay");
const { map } = document.querySelector("site-replay");
const { points, nodes, zones } = readJson("incident-marks");

const tracks = new Map(points.map(({ id }) => [id, []]));
for (const point of points) tracks.get(point.id).push(point);

function drawTrack(track) {
  const pixels = track.map(({ x, y }) => map.toPixels(x, y));
  const dot = ([cx, cy], name) => svg("circle", { class: name, cx, cy, r: 5 });
  return svg("g", { class: "track" },
    svg("polyline", { points: pixels.join(" ") }), dot(pixels[0], "first"), dot(pixels.at(-1), "last"));
}

map.markNodes(({ id }) => (nodes.includes(id) ? { tone: "danger", title: `Node ${id}, at fault` } : null));
map.markZones(({ name }) => (zones.includes(name) ? { tone: "danger" } : null));
map.onDraw(() => map.overlay.replaceChildren(...[...tracks.values()].map(drawTrack)));
