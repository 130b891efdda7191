// The command for the chosen radios, and the nodes on the map as they come alive.

import { SiteMap } from "../js/map.js";

const TONES = { alive: "ok", weak: "warn", silent: "danger" };

const command = document.getElementById("command");
if (command) {
  // Reloading must not post again: that would add a gateway, or replace the token.
  history.replaceState(null, "", command.dataset.address);
  document.getElementById("format").addEventListener("change", ({ target }) => {
    for (const part of command.querySelectorAll("[data-format]")) part.hidden = part.dataset.format !== target.value;
  });
}

function mark(map) {
  const chips = [...document.querySelectorAll("[data-chip]")];
  const states = new Map(chips.map(({ dataset }) => [dataset.chip, dataset.state]));
  map.markNodes(({ id }) => ({ tone: TONES[states.get(id)] ?? "idle" }));
}

const element = document.getElementById("map");
if (element) {
  const map = new SiteMap(element);
  for (const layer of ["cells", "zones"]) map.show(layer, false);
  mark(map);
  document.addEventListener("htmx:afterSwap", () => mark(map));
}
