// Regular arrangements of points, in metres.

import { boxOf, tidy } from "./points.js";

/** Round a rectangle, anticlockwise from the origin: its corners, and the rest where the gaps are widest. */
export function roundRectangle(count, width, depth) {
  const corners = [[0, 0], [width, 0], [width, depth], [0, depth], [0, 0]];
  const shares = [1, 1, 1, 1];
  while (shares.reduce((sum, share) => sum + share) < count) {
    const gaps = [width, depth, width, depth].map((side, index) => side / shares[index]);
    shares[gaps.indexOf(Math.max(...gaps))] += 1;
  }
  return shares.flatMap((share, side) => {
    const [[x0, y0], [x1, y1]] = corners.slice(side);
    return Array.from({ length: share }, (_, step) => ({
      x: tidy(x0 + ((x1 - x0) * step) / share),
      y: tidy(y0 + ((y1 - y0) * step) / share),
    }));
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
