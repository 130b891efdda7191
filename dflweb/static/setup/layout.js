// The editor of nodes and cells.

import { api } from "../js/api.js";
import { parts, readJson, toast } from "../js/dom.js";
import { plural } from "../js/format.js";
import { SiteMap } from "../js/map.js";
import { gridWithin, roundRectangle } from "./arrange.js";
import { Coverage } from "./coverage.js";
import { complain, onPress, onSubmit, warnOnLeaving } from "./forms.js";
import { Handles, middleOf, onMapClick, Rows, typed } from "./points.js";

const MOST_UNDOS = 200;

const ui = parts(document);
const limits = readJson("limits");
const map = new SiteMap(document.getElementById("map"));
const { geometry } = map;
const coverage = new Coverage(map, ui.coverage);
const snapshot = () => JSON.stringify({ nodes: geometry.nodes, cells: geometry.cells });
const isDirty = () => snapshot() !== saved;
const firstNodes = JSON.stringify(geometry.nodes);
const undos = [];
let saved = snapshot();
let tool = "nodes";

function remember() {
  undos.push(snapshot());
  undos.splice(0, undos.length - MOST_UNDOS);
}

function change(edit) {
  remember();
  edit();
  redraw();
}

const editing = { before: remember, moved: redraw };
const remover = (list) => (index) => change(() => geometry[list].splice(index, 1));
const swap = (index) => change(() => geometry.nodes.splice(index - 1, 0, ...geometry.nodes.splice(index, 1)));
const rows = [
  new Rows(ui.nodeRows, { ...editing, noun: "node", points: () => geometry.nodes, remove: remover("nodes"), swap }),
  new Rows(ui.cellRows, { ...editing, noun: "cell", points: () => (tool === "cells" ? geometry.cells : []), remove: remover("cells") }),
];
new Handles(map, {
  ...editing,
  points: () => geometry[tool],
  name: (index) => (tool === "nodes" ? `Node ${geometry.nodes[index].id}` : `Cell ${index + 1}`),
  remove: (index) => remover(tool)(index),
});

function redraw() {
  map.setGeometry(geometry);
  coverage.update();
  for (const list of rows) list.draw();
  ui.nodeCount.textContent = plural(geometry.nodes.length, "node");
  ui.cellCount.textContent = plural(geometry.cells.length, "cell");
  ui.status.textContent = isDirty() ? "Not saved" : geometry.layout ? `Saved as version ${geometry.layout}` : "";
  ui.undo.disabled = !undos.length;
  if (ui.stale) ui.stale.hidden = JSON.stringify(geometry.nodes) === firstNodes;
}

function choose(name) {
  tool = name;
  for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  for (const panel of document.querySelectorAll("[data-panel]")) panel.hidden = panel.dataset.panel !== tool;
  map.markCells((_, index) => (tool === "cells" ? { label: index + 1 } : null));
  redraw();
}

function add(place) {
  if (geometry[tool].length >= limits[tool]) return toast(`A site has at most ${limits[tool]} ${tool}.`);
  const id = String(Math.max(0, ...geometry.nodes.map((node) => Number(node.id)).filter(Number.isSafeInteger)) + 1);
  change(() => geometry[tool].push(tool === "nodes" ? { id, ...place } : place));
}

function addByButton(list) {
  add(middleOf(map));
  list.lastChild.querySelector("[data-key=x]").select();
}

function replaceNodes(nodes) {
  change(() => (geometry.nodes = nodes));
  map.fit();
}

/** Marks the first id that cannot be saved. */
function idsAreGood() {
  const ids = geometry.nodes.map(({ id }) => id);
  const bad = ids.findIndex((id, index) => !id || ids.indexOf(id) < index);
  if (bad < 0) return true;
  const input = ui.nodeRows.children[bad].querySelector("input");
  complain(ui.nodes, ids[bad] ? "Another node has this id." : "Give it an id.", input);
  input.focus();
  return false;
}

async function save() {
  const sent = snapshot();
  try {
    const layout = await api("layouts/", { body: { ...JSON.parse(sent), based_on: geometry.layout ?? 0 } });
    [geometry.layout, saved, ui.conflict.hidden] = [layout.version, sent, true];
    toast("The layout is saved.", "ok");
    redraw();
  } catch (error) {
    if (error.status !== 409) throw error;
    ui.conflict.hidden = false;
    ui.conflict.scrollIntoView({ block: "nearest" });
  }
}

onSubmit(ui.nodes, async () => {
  try {
    if (geometry.nodes.length < 2) throw new Error("Place at least two nodes before saving.");
    if (idsAreGood()) await save();
  } finally {
    if (geometry.nodes.length < 2 || ui.nodes.querySelector(".errorlist")) choose("nodes");
  }
});
onSubmit(ui.cells, () => ui.nodes.requestSubmit());
onSubmit(ui.rectangle, ({ count, width, depth }) => {
  const places = roundRectangle(Number(count), typed(width), typed(depth));
  const own = places.length === geometry.nodes.length ? geometry.nodes : [];
  replaceNodes(places.map((place, index) => ({ id: own[index]?.id ?? String(index + 1), ...place })));
});
onSubmit(ui.upload, async () => {
  replaceNodes((await api("nodes/read/", { body: new FormData(ui.upload) })).nodes);
  ui.upload.reset();
}, "file");
onSubmit(ui.grid, ({ spacing }) => {
  if (geometry.nodes.length < 3) throw new Error("Place the nodes first.");
  const cells = gridWithin(geometry.nodes, typed(spacing), limits.cells);
  change(() => (geometry.cells = cells));
}, "spacing");

onPress(ui.addNode, () => addByButton(ui.nodeRows));
onPress(ui.addCell, () => addByButton(ui.cellRows));
onPress(ui.clearCells, () => change(() => (geometry.cells = [])));
onPress(ui.undo, () => {
  Object.assign(geometry, JSON.parse(undos.pop()));
  redraw();
});
onPress(ui.takeTheirs, async () => {
  const theirs = await api("geometry/");
  change(() => {
    Object.assign(geometry, theirs);
    [saved, ui.conflict.hidden] = [snapshot(), true];
  });
  toast("This is their version. Undo brings yours back.", "info");
});
onPress(ui.overwrite, async () => {
  geometry.layout = (await api("geometry/")).layout;
  await save();
});
for (const button of document.querySelectorAll("[data-tool]")) onPress(button, () => choose(button.dataset.tool));
onMapClick(map, add);
warnOnLeaving(isDirty);
choose(location.hash === "#cells" ? "cells" : "nodes");
