// Regular arrangements of points, in metres.

import { boxOf, tidy } from "./points.js";

/** Evenly round a rectangle, anticlockwise from its corner at the origin. */
export function roundRectangle(count, width, depth) {
  const clamp = (value, most) => Math.min(Math.max(value, 0), most);
  return Array.from({ length: count }, (_, index) => {
    const along = (index / count) * 2 * (width + depth);
    return {
      x: tidy(clamp(along, width) - clamp(along - width - depth, width)),
      y: tidy(clamp(along - width, depth) - clamp(along - 2 * width - depth, depth)),
    };
  });
}

/** A grid that is centred in the box round the nodes. */
export function gridWithin(nodes, spacing, most) {
  const [x0, y0, x1, y1] = boxOf(nodes);
  const [columns, rows] = [x1 - x0, y1 - y0].map((side) => Math.max(Math.floor(side / spacing + 1e-6), 1));
  if (columns * rows > most) throw new Error(`That makes ${columns * rows} cells, and the limit is ${most}.`);
  return Array.from({ length: columns * rows }, (_, index) => ({
    x: tidy((x0 + x1) / 2 + ((index % columns) - (columns - 1) / 2) * spacing),
    y: tidy((y0 + y1) / 2 + (Math.floor(index / columns) - (rows - 1) / 2) * spacing),
  }));
}
