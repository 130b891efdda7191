// Drawing and editing zones.

import { api } from "../js/api.js";
import { el, fill, parts, readJson, toast } from "../js/dom.js";
import { SiteMap } from "../js/map.js";
import { clearErrors, onPress, onSubmit, warnOnLeaving } from "./forms.js";
import { boxOf, Handles, middleOf, onMapClick, Rows, tidy } from "./points.js";

const FIELDS = ["name", "kind", "dwell"];
const ui = parts(document);
const map = new SiteMap(document.getElementById("map"));
const inputs = ui.form.elements;
let zones = readJson("zones");
let original = null; // The zone in the form as the server last gave it; {} for a new one.
let corners = [];
let untouched = "";

const draft = () => ({
  name: inputs.name.value,
  kind: inputs.kind.value,
  dwell: Number(inputs.dwell.value),
  polygon: corners.map(({ x, y }) => [x, y]),
});
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const kindOf = (zone) => [...inputs.kind.options].find(({ value }) => value === zone.kind).text;

const editing = { points: () => corners, moved: redraw, remove: (index) => splice(index, 1) };
const rows = new Rows(ui.rows, { ...editing, noun: "corner" });
new Handles(map, { ...editing, name: (index) => `Corner ${index + 1}`, label: (index) => index + 1 });
map.markZones((zone) => ({ tone: zone.id === "draft" ? "current" : { alarm: "danger", occupancy: "info" }[zone.kind] }));
map.show("cells", false);

function redraw() {
  const others = zones.filter(({ id }) => id !== original?.id);
  map.setGeometry({ ...map.geometry, zones: original ? [...others, { ...draft(), id: "draft" }] : zones });
  rows.draw();
}

function splice(...how) {
  corners.splice(...how);
  redraw();
}

/** A new zone is drawn in order. On a saved one, a corner goes into the side that it bends least. */
function addCorner(place) {
  const detours = corners.map((corner, index) => {
    const next = corners[(index + 1) % corners.length];
    return distance(corner, place) + distance(place, next) - distance(corner, next);
  });
  splice(original.id ? detours.indexOf(Math.min(...detours)) + 1 : corners.length, 0, place);
}

/** Show a zone in the form or, with null, the list. */
function open(zone) {
  original = zone;
  corners = zone?.polygon?.map(([x, y]) => ({ x, y })) ?? [];
  ui.form.reset();
  clearErrors(ui.form);
  if (zone?.id) for (const name of FIELDS) inputs[name].value = zone[name];
  untouched = JSON.stringify(draft());
  [ui.form.hidden, ui.overview.hidden, ui.remove.hidden, ui.none.hidden] = [!zone, Boolean(zone), !zone?.id, zones.length > 0];
  ui.title.textContent = zone?.id ? "Edit the zone" : "New zone";
  map.element.classList.toggle("editing", Boolean(zone));
  fill(ui.list, zones.map((listed) =>
    el("li", { class: "row spread" },
      el("div", { class: "breakable" }, el("strong", {}, listed.name), el("div", { class: "muted small" }, kindOf(listed))),
      el("button", { class: "button small", type: "button", "aria-label": `Edit ${listed.name}`, onclick: () => open(listed) }, "Edit"))));
  redraw();
  // A phone's keyboard would cover the map.
  if (zone && matchMedia("(pointer: fine)").matches) inputs.name.focus({ preventScroll: true });
}

function close(saved, message) {
  zones = [...zones.filter(({ id }) => id !== original.id), ...saved].sort((a, b) => a.name.localeCompare(b.name));
  open(null);
  ui.add.focus();
  toast(message, "ok");
}

async function refuseIfChanged() {
  const current = await api(`zones/${original.id}/`);
  if (JSON.stringify(current) === JSON.stringify(original)) return;
  zones = zones.map((zone) => (zone === original ? current : zone));
  original = current;
  throw new Error("Somebody else changed this zone meanwhile. Save again to overwrite it, or cancel to see theirs.");
}

onSubmit(ui.form, async () => {
  if (corners.length < 3) throw Object.assign(new Error(), { fields: { polygon: "Click at least three corners on the map." } });
  if (original.id) await refuseIfChanged();
  const [path, method] = original.id ? [`zones/${original.id}/`, "PUT"] : ["zones/", "POST"];
  close([await api(path, { method, body: draft() })], "The zone is saved.");
});
onPress(ui.remove, async () => {
  const lastAlarm = original.kind === "alarm" && zones.filter(({ kind }) => kind === "alarm").length === 1;
  const effect = lastAlarm ? "It is the only alarm zone, so the whole area will be guarded." : "Its rule stops at once.";
  if (!confirm(`Delete ${original.name}? ${effect} Past incidents stay.`)) return;
  await api(`zones/${original.id}/`, { method: "DELETE" });
  close([], "The zone is deleted.");
});
onPress(ui.add, () => open({}));
onPress(ui.cancel, () => open(null));
onPress(ui.addCorner, () => {
  const [first, last] = [corners[0], corners.at(-1)];
  splice(corners.length, 0, corners.length < 3 ? middleOf(map) : { x: tidy((first.x + last.x) / 2), y: tidy((first.y + last.y) / 2) });
  ui.rows.lastChild.querySelector("input").select();
});
onPress(ui.whole, () => {
  if (!map.geometry.nodes.length) throw new Error("Place the nodes first.");
  const [x0, y0, x1, y1] = boxOf(map.geometry.nodes);
  splice(0, corners.length, { x: x0, y: y0 }, { x: x1, y: y0 }, { x: x1, y: y1 }, { x: x0, y: y1 });
});
for (const name of ["name", "kind"]) inputs[name].addEventListener("input", redraw);
map.svg.addEventListener("click", ({ target }) => {
  const clicked = zones.find(({ id }) => id === Number(target.closest("[data-zone]")?.dataset.zone));
  if (clicked && !original) open(clicked);
});
onMapClick(map, (place) => original && addCorner(place));
warnOnLeaving(() => JSON.stringify(draft()) !== untouched);
open(null);
