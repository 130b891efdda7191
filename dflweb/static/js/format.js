// Lengths in the site's units and times in its zone.

const page = document.body.dataset;
export const site = { slug: page.site, units: page.units ?? "m", timeZone: page.timeZone };

const METRES_A_UNIT = Number(page.metresAUnit ?? 1);
const TIME_UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

export const toUnits = (metres) => metres / METRES_A_UNIT;
export const fromUnits = (value) => value * METRES_A_UNIT;
export const length = (metres, decimals = 1) => `${toUnits(metres).toFixed(decimals)}\u00a0${site.units}`;
export const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

function formatter(options, locale = "en-GB") {
  const format = new Intl.DateTimeFormat(locale, { timeZone: site.timeZone, ...options });
  return (unix) => format.format(unix * 1000);
}

export const clock = formatter({ timeStyle: "medium" });
export const shortClock = formatter({ timeStyle: "short" });
export const day = formatter({ day: "numeric", month: "short" });
export const dateTime = formatter({ dateStyle: "medium", timeStyle: "medium" });
const isoLike = formatter({ dateStyle: "short", timeStyle: "medium" }, "sv-SE");

/** Unix seconds as the value of a datetime-local input, on the site's wall clock. */
export const toWallClock = (unix) => isoLike(unix).replace(" ", "T");

/** Seconds by which the site's wall clock is ahead of UTC at a moment. */
export const zoneOffset = (unix) => Date.parse(`${toWallClock(unix)}Z`) / 1000 - Math.floor(unix);

export function fromWallClock(text) {
  const asUtc = Date.parse(`${text}Z`) / 1000;
  return asUtc - zoneOffset(asUtc - zoneOffset(asUtc));
}

export function duration(seconds) {
  let left = Math.max(Math.round(seconds), 0);
  const words = [];
  for (const [unit, size] of TIME_UNITS.filter(([, size]) => size <= left).slice(0, 2)) {
    if (left >= size) words.push(`${Math.floor(left / size)} ${unit}`);
    left %= size;
  }
  return words.join(" ") || "0 s";
}
