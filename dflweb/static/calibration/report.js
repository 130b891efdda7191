// A dictionary's held-out accuracy in each cell, on the map.

import { readJson } from "../js/dom.js";
import { SiteMap } from "../js/map.js";

// In the order of rows, so that the map finds their spacing.
const cells = readJson("cells").sort((a, b) => a.y - b.y || a.x - b.x);
const map = new SiteMap(document.getElementById("map"), { ...readJson("site-geometry"), cells, zones: [] });
map.markCells(({ accuracy, redo, number }) => {
  const percent = Math.round(accuracy * 100);
  const title = `${number ? `Cell ${number}: ` : ""}${percent}% right${redo ? "; redo it" : ""}`;
  return { tone: redo ? "danger" : accuracy < 0.9 ? "warn" : "ok", label: `${percent}%`, title };
});
