// Every link as a picture: a row for each receiver and a column for each transmitter.

import { el, fill } from "../js/dom.js";
import { CHANGE_STEPS_PER_DB, UNKNOWN } from "../js/pictures.js";
import { paint, paintLegend } from "../js/raster.js";

const FULL_CHANGE_DB = 10;
const LEAST_CHANGE_DB = 3;
const MOST_LINKS = 40;
const HINT = "A row for each receiver, a column for each transmitter. Point at a link to read it.";
const IMAGES = {
  rss: { palette: "strength", min: -95, max: -35, steps: 1, unit: "dBm" },
  change: { palette: "change", min: -FULL_CHANGE_DB, max: FULL_CHANGE_DB, steps: CHANGE_STEPS_PER_DB, unit: "dB" },
};

/** The pairs of nodes whose signal has changed most, with both directions averaged. */
export function changedLinks({ nodes, change }) {
  const links = [];
  for (let a = 0; a < nodes.length; a++) {
    for (let b = 0; b < a; b++) {
      const [there, back] = [change[a * nodes.length + b], change[b * nodes.length + a]];
      if (there === UNKNOWN && back === UNKNOWN) continue;
      const steps = there === UNKNOWN ? back : back === UNKNOWN ? there : (there + back) / 2;
      const decibels = Math.abs(steps) / CHANGE_STEPS_PER_DB;
      if (decibels >= LEAST_CHANGE_DB) links.push({ a: nodes[a], b: nodes[b], decibels });
    }
  }
  return links
    .sort((one, other) => other.decibels - one.decibels)
    .slice(0, MOST_LINKS)
    .map((link) => ({ ...link, strength: Math.min((link.decibels - LEAST_CHANGE_DB) / FULL_CHANGE_DB, 1) }));
}

export class LinkImages {
  #view = null;
  #pointer = null;

  constructor(part) {
    this.part = part;
    for (const [name, { palette, min, max, unit }] of Object.entries(IMAGES)) {
      paintLegend(part[`${name}Legend`], palette);
      fill(part[`${name}Range`], el("span", {}, min), el("span", {}, `${max > 0 ? "+" : ""}${max} ${unit}`));
      part[name].addEventListener("pointermove", ({ offsetX, offsetY, target }) =>
        this.#point([offsetY / target.clientHeight, offsetX / target.clientWidth]));
      part[name].addEventListener("pointerleave", () => this.#point(null));
    }
    this.show(null);
  }

  show(view) {
    this.#view = view;
    this.part.figures.hidden = !view;
    for (const [name, { palette, min, max, steps }] of view ? Object.entries(IMAGES) : []) {
      const [values, size] = [view[name], view.nodes.length];
      paint(this.part[name], { values, rows: size, columns: size, palette, min: min * steps, max: max * steps, unknown: UNKNOWN });
    }
    this.#point(this.#pointer);
  }

  #point(pointer) {
    this.#pointer = pointer;
    const text = !this.#view ? "Pictures appear while frames are being located." : pointer ? this.#reading(pointer) : HINT;
    if (this.part.readout.textContent !== text) this.part.readout.textContent = text;
  }

  #reading(pointer) {
    const { nodes, rss, change } = this.#view;
    const [receiver, sender] = pointer.map((share) => Math.min(Math.max(Math.floor(share * nodes.length), 0), nodes.length - 1));
    const index = receiver * nodes.length + sender;
    const link = `Node ${nodes[sender]} to node ${nodes[receiver]}`;
    if (rss[index] === UNKNOWN) return `${link}: not heard.`;
    const difference = change[index] === UNKNOWN ? "" : `, ${change[index] / CHANGE_STEPS_PER_DB} dB from the background`;
    return `${link}: ${rss[index]} dBm${difference}.`;
  }
}
