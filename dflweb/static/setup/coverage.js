// Shades the places on a map that few links cross, as its nodes move.

import { api } from "../js/api.js";

const MOST_LINKS_DRAWN = 500;
const PAUSE_MS = 80;
const percent = (share) => `${Math.round(share * 100)}%`;

export class Coverage {
  #asked = "";
  #busy = false;

  constructor(map, summary) {
    this.map = map;
    this.summary = summary;
  }

  /** One request at a time; the newest positions go next. */
  async update() {
    const { nodes } = this.map.geometry;
    const links = nodes.flatMap((a, index) => nodes.slice(0, index).map((b) => ({ a: a.id, b: b.id, strength: 0 })));
    this.map.setLinks(links.length <= MOST_LINKS_DRAWN ? links : []);
    const places = nodes.map(({ x, y }) => ({ x, y }));
    if (this.#busy || this.#asked === JSON.stringify(places)) return;
    this.#asked = JSON.stringify(places);
    if (nodes.length < 3) return this.#show(null, "Place at least three nodes, all round the area.");
    this.#busy = true;
    try {
      this.#shade(await api("coverage/", { body: { nodes: places } }), links.length);
    } catch (error) {
      this.#show(null, error.message);
    }
    setTimeout(() => {
      this.#busy = false;
      this.update();
    }, PAUSE_MS);
  }

  #shade({ extent, links, enough, good, blind }, count) {
    const values = links.flat().map((crossing) => (crossing >= enough ? 0 : crossing ? 0.3 : 0.8));
    this.#show({ values, rows: links.length, columns: links[0].length, extent, max: 1, palette: "danger" },
      `${count} links: ${percent(good)} of the area is well covered, ${percent(blind)} is blind.`);
  }

  #show(heat, text) {
    this.map.setHeat(heat);
    this.summary.textContent = text;
  }
}
