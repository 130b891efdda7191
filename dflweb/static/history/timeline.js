// A stretch of time as a strip: when people were seen, when the site was blind, and its incidents.

import { fill, set, svg } from "../js/dom.js";
import { clock, dateTime, day, shortClock, zoneOffset } from "../js/format.js";
import { INCIDENT_KINDS } from "../js/states.js";

const [BARS_TOP, STRIP_TOP, STRIP_HEIGHT, LABELS_Y] = [16, 52, 10, 77];
const DAY = 86400;
const TICK_SECONDS = [1, 5, 15, 30, 60, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, DAY, 7 * DAY, 30 * DAY];
const TICK_PX = 80;
const DRAG_PX = 6;

export class Timeline {
  #data = null;
  #incidents = [];
  #time = 0;
  #cursor = svg("rect", { class: "cursor", y: BARS_TOP - 4, width: 2, height: STRIP_TOP + STRIP_HEIGHT - BARS_TOP + 8 });
  #brush = svg("rect", { class: "brush", y: 0, height: STRIP_TOP + STRIP_HEIGHT });

  /** `onSeek(time)` follows a click, and `onZoom(start, end)` a drag. */
  constructor(element, { onSeek, onZoom }) {
    Object.assign(this, { element, onSeek, onZoom });
    new ResizeObserver(() => this.#draw()).observe(element.parentElement);
    element.addEventListener("pointerdown", (event) => this.#data && !event.button && this.#drag(event));
  }

  show(data, incidents) {
    [this.#data, this.#incidents] = [data, incidents];
    this.#draw();
  }

  point(time) {
    this.#time = time;
    if (this.#data) set(this.#cursor, { x: this.#x(time) - 1 });
  }

  #x(time) {
    const { start, end } = this.#data;
    return Math.min(Math.max((time - start) / (end - start), 0), 1) * this.width;
  }

  #draw() {
    if (!this.#data) return;
    this.width = this.element.clientWidth;
    const track = svg("rect", { class: "track", y: STRIP_TOP, width: this.width, height: STRIP_HEIGHT });
    fill(this.element, track, this.#ticks(), this.#bins(), this.#incidents.map((one) => this.#incident(one)), this.#brush, this.#cursor);
    this.point(this.#time);
  }

  #bins() {
    const { frames, seeing, occupied, peak } = this.#data;
    const [width, most] = [this.width / frames.length, Math.max(...peak, 2)];
    const paths = { vacant: "", blind: "", occupied: "" };
    const box = (bin, top, height) => `M${bin * width} ${top}h${width}v${height}h${-width}z`;
    frames.forEach((count, bin) => {
      if (!count) return;
      const height = ((STRIP_TOP - BARS_TOP) * peak[bin]) / most;
      if (occupied[bin]) paths.occupied += box(bin, STRIP_TOP - height, height + STRIP_HEIGHT);
      if (seeing[bin] < count) paths.blind += box(bin, STRIP_TOP, STRIP_HEIGHT);
      else if (!occupied[bin]) paths.vacant += box(bin, STRIP_TOP, STRIP_HEIGHT);
    });
    const hatching = svg("pattern", { id: "hatching", width: 5, height: 5, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svg("rect", { width: 3, height: 5 }));
    return [hatching, ...["vacant", "occupied", "blind"].map((name) => svg("path", { class: name, d: paths[name] }))];
  }

  #ticks() {
    const { start, end } = this.#data;
    const least = ((end - start) * TICK_PX) / this.width;
    const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / DAY) * DAY;
    const ticks = [];
    for (let wall = Math.ceil((start + zoneOffset(start)) / step) * step; wall < end + zoneOffset(end); wall += step) {
      const time = wall - zoneOffset(wall - zoneOffset(start));
      const [x, format] = [this.#x(time), wall % DAY === 0 ? day : step < 60 ? clock : shortClock];
      if (x < 24 || x > this.width - 24) continue;
      ticks.push(svg("line", { x1: x, x2: x, y1: BARS_TOP, y2: STRIP_TOP + STRIP_HEIGHT + 4 }), svg("text", { x, y: LABELS_Y }, format(time)));
    }
    return ticks;
  }

  #incident({ kind, summary, start, end }) {
    const [from, to] = [this.#x(start), this.#x(end ?? Infinity)];
    return svg("g", { class: `incident ${kind === "fault" ? "warn" : "danger"}` },
      svg("title", {}, `${INCIDENT_KINDS[kind]}: ${summary}, ${dateTime(start)}`),
      svg("path", { d: `M${from - 6} 1h12l-6 11zM${from} 1H${to}v3H${from}z` }));
  }

  #drag(down) {
    const { start, end } = this.#data;
    const { left } = this.element.getBoundingClientRect();
    const xOf = (event) => Math.min(Math.max(event.clientX - left, 0), this.width);
    const timeAt = (x) => start + (x / this.width) * (end - start);
    const between = (event) => [xOf(down), xOf(event)].sort((a, b) => a - b);
    const dragging = new AbortController();
    const listen = (type, listener) => addEventListener(type, listener, { signal: dragging.signal });
    const stop = () => {
      dragging.abort();
      set(this.#brush, { width: 0 });
    };
    listen("pointermove", (event) => {
      const [from, to] = between(event);
      set(this.#brush, { x: from, width: to - from });
    });
    listen("pointercancel", stop);
    listen("pointerup", (event) => {
      stop();
      const [from, to] = between(event);
      if (to - from < DRAG_PX) this.onSeek(timeAt(from));
      else this.onZoom(timeAt(from), timeAt(to));
    });
  }
}
