// Painting a grid of numbers on a canvas, one pixel a value.

const LEVELS = 256;

/** A look-up table of packed pixels that runs evenly through some [r, g, b, a] stops. */
function ramp(...stops) {
  const bytes = new Uint8ClampedArray(LEVELS * 4);
  for (let level = 0; level < LEVELS; level++) {
    const place = (level / (LEVELS - 1)) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    const [from, to] = [stops[below], stops[below + 1]];
    bytes.set(from.map((part, index) => part + (to[index] - part) * (place - below)), level * 4);
  }
  return new Uint32Array(bytes.buffer);
}

const PALETTES = {
  heat: ramp([255, 210, 70, 0], [255, 190, 50, 80], [250, 130, 30, 150], [225, 50, 40, 200]),
  dwell: ramp([255, 200, 50, 0], [255, 190, 40, 190], [250, 130, 30, 220], [225, 50, 40, 235], [170, 20, 90, 245]),
  danger: ramp([225, 50, 50, 0], [225, 50, 50, 150]),
  strength: ramp([45, 20, 90, 255], [45, 110, 145, 255], [50, 180, 125, 255], [250, 230, 60, 255]),
  change: ramp([255, 110, 30, 255], [255, 160, 70, 170], [140, 145, 160, 36], [90, 160, 255, 170], [40, 110, 255, 255]),
};

/** `values` run row after row. NaN, and any value equal to `unknown`, stays clear. */
export function paint(canvas, { values, rows, columns, palette = "heat", min = 0, max = 1, unknown }) {
  if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, { width: columns, height: rows });
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  const [colours, gain] = [PALETTES[palette], (LEVELS - 1) / (max - min)];
  for (let index = 0; index < pixels.length; index++) {
    if (values[index] === unknown) continue;
    pixels[index] = colours[Math.min(Math.max(Math.round((values[index] - min) * gain), 0), LEVELS - 1)];
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function paintLegend(canvas, palette) {
  const values = Array.from({ length: LEVELS }, (_, level) => level);
  paint(canvas, { values, rows: 1, columns: LEVELS, palette, max: LEVELS - 1 });
}
