// Uploading a floor plan, and scaling it by two marks.

import { api } from "../js/api.js";
import { parts, readJson, set, svg, toast } from "../js/dom.js";
import { length } from "../js/format.js";
import { SiteMap } from "../js/map.js";
import { onPress, onSubmit } from "./forms.js";
import { Handles, onMapClick, shown, tidy, typed } from "./points.js";

const FINE = 0.001;
const ui = parts(document);
let plan = readJson("plan");

onSubmit(ui.upload, async () => {
  await api("floor-plan/picture/", { method: "PUT", body: new FormData(ui.upload) });
  location.reload();
}, "file");

onPress(ui.remove, async () => {
  if (!confirm("Remove the floor plan and its scale? Nodes, cells and zones stay.")) return;
  await api("floor-plan/", { method: "DELETE" });
  location.reload();
});

const toPixel = ({ x, y }) => [(x - plan.x) / plan.metres_per_pixel, plan.height - (y - plan.y) / plan.metres_per_pixel];
const fromPixel = ([column, row]) => ({
  x: plan.x + column * plan.metres_per_pixel,
  y: plan.y + (plan.height - row) * plan.metres_per_pixel,
});

function edit(map) {
  let marks = [0.25, 0.75].map((share) => fromPixel([share * plan.width, plan.height / 2]));
  let clicks = 0;
  const ruler = map.overlay.appendChild(svg("polyline", { class: "map-line" }));
  const label = (index) => "AB"[index];
  const handles = new Handles(map, { points: () => marks, name: (index) => `Mark ${label(index)}`, label, moved: measure, step: FINE });

  function measure() {
    const [a, b] = marks;
    set(ruler, { points: marks.map(({ x, y }) => map.toPixels(x, y)).join(" ") });
    ui.measured.textContent = `At the present scale: ${length(Math.hypot(a.x - b.x, a.y - b.y), 2)}.`;
  }

  /** Take the plan as the server has it. The marks stay on their pixels. */
  function adopt(placed, message) {
    const pixels = marks.map(toPixel);
    plan = placed;
    marks = pixels.map(fromPixel);
    const [width, height] = [plan.width, plan.height].map((side) => side * plan.metres_per_pixel);
    Object.assign(map.geometry.plan, { x: plan.x, y: plan.y, width, height });
    for (const name of ["x", "y", "width"]) ui.place.elements[name].value = shown(map.geometry.plan[name]);
    map.fit();
    if (message) toast(message, "ok");
  }

  const move = async (body) => adopt(await api("floor-plan/", { method: "PATCH", body }), "The plan is moved.");
  onSubmit(ui.scale, async ({ distance }) => {
    const body = { points: marks.map(toPixel), distance: typed(distance) };
    adopt(await api("floor-plan/scale/", { body }), "The scale is set.");
  }, "distance");
  onSubmit(ui.place, ({ x, y, width }) => move({ x: typed(x), y: typed(y), metres_per_pixel: typed(width) / plan.width }));
  onPress(ui.origin, () => move({ x: tidy(plan.x - marks[0].x), y: tidy(plan.y - marks[0].y) }));
  onMapClick(map, (place) => {
    marks[clicks++ % 2] = place;
    handles.draw();
    measure();
  }, FINE);
  map.onDraw(measure);
  adopt(plan);
}

if (plan) edit(new SiteMap(document.getElementById("map")));
