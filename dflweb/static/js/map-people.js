// The people on a map, each with a circle of doubt and a fading trail.

import { fill, icon, set, svg } from "./dom.js";
import { length } from "./format.js";
import { points } from "./map-shapes.js";

export const TRAIL_SECONDS = 15;
const TRAIL_OPACITIES = [0.15, 0.3, 0.5, 0.75];
const MAX_TRAIL_POINTS = 400;
const COLOURS = 6;

export const colourOf = (id) => `var(--series-${((id + COLOURS - 1) % COLOURS) + 1})`;

class Person {
  steps = [];

  constructor(id) {
    this.doubt = svg("circle", { class: "doubt" });
    const figure = set(icon("user"), { x: -7, y: -7, width: 14, height: 14 });
    this.marker = svg("g", { class: "map-person", "data-target": id, role: "img" },
      this.doubt, svg("circle", { class: "dot", r: 12 }), figure);
    this.trail = svg("g");
    for (const part of [this.marker, this.trail]) part.style.setProperty("--tone", colourOf(id));
  }

  move(target, time) {
    this.target = target;
    const earlier = this.steps.filter((step) => step.time < time && step.time > time - TRAIL_SECONDS);
    this.steps = [...earlier.slice(-MAX_TRAIL_POINTS), { time, place: [target.x, target.y] }];
  }

  draw(view) {
    const { x, y, sigma, ignored } = this.target;
    set(this.marker, { transform: `translate(${view.toPixels(x, y)})` });
    this.marker.classList.toggle("ignored", Boolean(ignored));
    set(this.marker, { "data-x": x, "data-y": y, "aria-label": `Person at ${length(x)}, ${length(y)}` });
    set(this.doubt, { r: (sigma ?? 0) * view.scale });
    const share = Math.ceil(this.steps.length / TRAIL_OPACITIES.length);
    const places = this.steps.map((step) => step.place);
    fill(this.trail, TRAIL_OPACITIES.map((opacity, index) =>
      svg("polyline", { opacity, points: points(view, places.slice(index * share, (index + 1) * share + 1)) })));
  }
}

export class People {
  #byId = new Map();

  constructor(markers, trails) {
    this.markers = markers;
    this.trails = trails;
  }

  /** Take one frame's targets. Nothing shows until `draw`. */
  move(targets, time) {
    const gone = new Map(this.#byId);
    for (const target of targets) {
      if (!gone.delete(target.id)) this.#byId.set(target.id, new Person(target.id));
      this.#byId.get(target.id).move(target, time);
    }
    for (const [id, person] of gone) {
      person.marker.remove();
      person.trail.remove();
      this.#byId.delete(id);
    }
  }

  draw(view) {
    for (const person of this.#byId.values()) {
      person.draw(view);
      if (person.marker.parentNode) continue;
      this.markers.append(person.marker);
      this.trails.append(person.trail);
    }
  }
}
