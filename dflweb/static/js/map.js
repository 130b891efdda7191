// A site's map. Geometry is in metres with y up; everything is drawn in pixels, so text stays sharp.

import { el, fill, icon, readJson, set, svg } from "./dom.js";
import { fromUnits, site } from "./format.js";
import { People } from "./map-people.js";
import * as shapes from "./map-shapes.js";
import { paint } from "./raster.js";
import { Viewport } from "./viewport.js";

const EMPTY_EXTENT = [0, 0, 8, 6];
const LEAST_SPAN = 1;

function extentOf({ nodes = [], cells = [], zones = [], plan }) {
  const places = [...nodes, ...cells].map(({ x, y }) => [x, y]).concat(zones.flatMap((zone) => zone.polygon));
  if (plan) places.push([plan.x, plan.y], [plan.x + plan.width, plan.y + plan.height]);
  if (!places.length) return EMPTY_EXTENT;
  const [[x0, x1], [y0, y1]] = [0, 1].map((axis) => {
    const values = places.map((place) => place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const slack = Math.max(LEAST_SPAN - (high - low), 0) / 2;
    return [low - slack, high + slack];
  });
  return [x0, y0, x1, y1];
}

/** The distance from the first cell to its nearest neighbour, which on a grid is the spacing. */
const spacingOf = ([first, ...others]) =>
  Math.min(...others.map(({ x, y }) => Math.hypot(x - first.x, y - first.y)));

export class SiteMap {
  #layers = { heat: el("canvas", { hidden: true }) };
  #marks = { nodes: () => null, cells: () => null, zones: () => null };
  #drawListeners = [];
  #scaleBar = el("div", { class: "map-scale" });
  #plan = svg("image", { class: "map-plan", preserveAspectRatio: "none" });
  #heat = null;
  #links = [];
  #health = "";
  #view;
  #people;

  constructor(element, geometry = readJson("site-geometry")) {
    const layer = (name) => (this.#layers[name] = svg("g", { class: `map-${name}` }));
    this.element = element;
    this.geometry = geometry;
    this.overlay = svg("g");
    this.svg = svg("svg", { tabindex: 0, role: "group", "aria-label": "Map. Arrow keys pan; plus and minus zoom." },
      ["zones", "cells", "links", "trails", "nodes", "people"].map(layer), this.overlay);
    this.#layers.plan = svg("g", {}, this.#plan);
    this.#layers.grid = svg("g");
    const floor = svg("svg", { "aria-hidden": "true" }, this.#layers.plan, this.#layers.grid);
    element.prepend(floor, this.#layers.heat, this.svg, this.#scaleBar, this.#controls());
    this.#people = new People(this.#layers.people, this.#layers.trails);
    this.#view = new Viewport(element, () => this.#draw());
    this.fit();
  }

  /** Pixels a metre. */
  get scale() {
    return this.#view.scale;
  }

  toMetres(pointerEvent) {
    return this.#view.toMetres(pointerEvent);
  }

  toPixels(x, y) {
    return this.#view.toPixels(x, y);
  }

  bounds() {
    return this.#view.bounds();
  }

  fit() {
    this.#view.fit(extentOf(this.geometry));
  }

  setGeometry(geometry) {
    this.geometry = geometry;
    this.#draw();
  }

  show(layer, visible) {
    this.#layers[layer].style.visibility = visible ? "" : "hidden";
  }

  /** Call `listener` now and whenever pixels and metres move against each other. */
  onDraw(listener) {
    this.#drawListeners.push(listener);
    listener();
  }

  /** `mark(node, index)` gives {tone, label, title} or null. So it is for cells and zones. */
  markNodes(mark) {
    this.#marks.nodes = mark;
    this.#drawNodes();
  }

  markCells(mark) {
    this.#marks.cells = mark;
    this.#drawCells();
  }

  markZones(mark) {
    this.#marks.zones = mark;
    this.#drawZones();
  }

  setHealth({ silent, shifted }) {
    const health = JSON.stringify([silent, shifted]);
    if (health === this.#health) return;
    this.#health = health;
    this.markNodes(({ id }) => {
      if (silent.includes(id)) return { tone: "danger", title: `Node ${id} is silent` };
      return shifted.includes(id) ? { tone: "warn", title: `Node ${id} has perhaps been moved` } : null;
    });
  }

  /** One frame's people. `earlier` frames ({targets, time}) only lengthen the trails. */
  setPeople(targets, time, earlier = []) {
    for (const frame of [...earlier, { targets, time }]) this.#people.move(frame.targets, frame.time);
    this.#people.draw(this.#view);
  }

  clearPeople() {
    this.setPeople([], 0);
  }

  /** Links as {a, b, strength}: two node ids and a share from 0 to 1. */
  setLinks(links) {
    this.#links = links;
    this.#drawLinks();
  }

  /** A grid of values over `extent`, with its first row at the bottom; null for none. */
  setHeat(heat) {
    this.#heat = heat;
    this.#layers.heat.hidden = !heat;
    if (heat) paint(this.#layers.heat, heat);
    this.#placeHeat();
  }

  #controls() {
    const button = (label, name, onclick) =>
      el("button", { class: "button small", type: "button", "aria-label": label, title: label, onclick }, icon(name));
    return el("div", { class: "map-controls" },
      button("Zoom in", "plus", () => this.#view.zoomBy(1.5)),
      button("Zoom out", "minus", () => this.#view.zoomBy(1 / 1.5)),
      button("Fit the map", "maximize", () => this.fit()));
  }

  #draw() {
    const step = shapes.gridStep(this.#view);
    fill(this.#layers.grid, shapes.grid(this.#view));
    this.#scaleBar.textContent = `${step} ${site.units}`;
    this.#scaleBar.style.width = `${fromUnits(step) * this.scale}px`;
    this.#placePlan();
    this.#placeHeat();
    this.#drawZones();
    this.#drawCells();
    this.#drawLinks();
    this.#drawNodes();
    this.#people.draw(this.#view);
    for (const listener of this.#drawListeners) listener();
  }

  #placePlan() {
    const { plan } = this.geometry;
    if (this.#plan.getAttribute("href") !== (plan?.url ?? null)) set(this.#plan, { href: plan?.url });
    if (!plan) return;
    const [x, y] = this.toPixels(plan.x, plan.y + plan.height);
    set(this.#plan, { x, y, width: plan.width * this.scale, height: plan.height * this.scale });
  }

  #placeHeat() {
    if (!this.#heat) return;
    const { extent: [x0, y0, x1, y1], rows, columns } = this.#heat;
    const [across, down] = [((x1 - x0) * this.scale) / columns, ((y0 - y1) * this.scale) / rows];
    this.#layers.heat.style.transform = `matrix(${across}, 0, 0, ${down}, ${this.toPixels(x0, y0)})`;
  }

  #drawZones() {
    const { zones = [] } = this.geometry;
    fill(this.#layers.zones, zones.map((zone) => shapes.zone(this.#view, zone, this.#marks.zones(zone))));
  }

  #drawCells() {
    const { cells = [] } = this.geometry;
    const room = spacingOf(cells) * this.scale;
    fill(this.#layers.cells, cells.map((cell, index) => shapes.cell(this.#view, cell, index, this.#marks.cells(cell, index), room)));
  }

  #drawNodes() {
    const { nodes = [] } = this.geometry;
    const extent = extentOf({ nodes });
    fill(this.#layers.nodes, nodes.map((node, index) => shapes.node(this.#view, node, this.#marks.nodes(node, index), extent)));
  }

  #drawLinks() {
    const places = new Map(this.geometry.nodes?.map(({ id, x, y }) => [id, this.toPixels(x, y)]));
    const known = this.#links.filter(({ a, b }) => places.has(a) && places.has(b));
    fill(this.#layers.links, known.map(({ a, b, strength }) => {
      const [[x1, y1], [x2, y2]] = [places.get(a), places.get(b)];
      return svg("line", { x1, y1, x2, y2, "stroke-width": 0.75 + 1.25 * strength, "stroke-opacity": 0.12 + 0.45 * strength });
    }));
  }
}
