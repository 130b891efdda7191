// Editing a list of {x, y} in metres: as handles on a map, and as rows of inputs.

import { el, fill, icon, set, svg } from "../js/dom.js";
import { fromUnits, length, site, toUnits } from "../js/format.js";

const CLICK_PX = 6;
const NUDGE = site.units === "ft" ? fromUnits(0.25) : 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

export const tidy = (metres) => Number(metres.toFixed(4));
export const typed = (text) => tidy(fromUnits(Number(text)));
export const shown = (metres) => Number(toUnits(metres).toFixed(3));
const snapped = (metres, step) => tidy(Math.round(metres / step) * step);

export function boxOf(points) {
  const [xs, ys] = ["x", "y"].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function middleOf(map) {
  const [x0, y0, x1, y1] = map.bounds();
  return { x: snapped((x0 + x1) / 2, NUDGE), y: snapped((y0 + y1) / 2, NUDGE) };
}

/** Call `listener` for a click on the map that was neither a drag nor on a handle. */
export function onMapClick(map, listener, step = NUDGE) {
  let down = null;
  map.svg.addEventListener("pointerdown", (event) => {
    down = event.button === 0 && !event.target.closest(".handle") ? event : null;
  });
  map.element.addEventListener("pointerup", (event) => {
    const still = down && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < CLICK_PX;
    down = null;
    const { x, y } = map.toMetres(event);
    if (still) listener({ x: snapped(x, step), y: snapped(y, step) });
  });
}

/**
 * Handles that are dragged, moved by the arrow keys (further with Shift) and removed by Delete.
 *
 * `points()` gives the list, which is changed in place between calls of `before` and `moved`.
 * `name` is read aloud and `label` is drawn; without a label, a handle shows only when in use.
 */
export class Handles {
  #group = svg("g");

  constructor(map, options) {
    Object.assign(this, { map, step: NUDGE, before() {} }, options);
    map.overlay.append(this.#group);
    map.onDraw(() => this.draw());
  }

  draw() {
    const [points, handles] = [this.points(), this.#group.children];
    while (handles.length > points.length) this.#group.lastChild.remove();
    while (handles.length < points.length) this.#group.append(this.#handle(handles.length));
    points.forEach((point, index) => {
      set(handles[index], {
        transform: `translate(${this.map.toPixels(point.x, point.y)})`,
        "aria-label": `${this.name(index)} at ${length(point.x, 2)}, ${length(point.y, 2)}`,
      });
    });
  }

  #handle(index) {
    return svg("g", {
      class: this.label ? "handle" : "handle bare", tabindex: 0, role: "button", "aria-roledescription": "movable point",
      onpointerdown: (event) => this.#drag(event, index),
      ontouchstart: (event) => event.preventDefault(), // Elsewhere on the map, a finger scrolls the page.
      onkeydown: (event) => this.#key(event, index),
    }, svg("circle", { class: "reach", r: 16 }), svg("circle", { class: "map-handle", r: 11 }),
    this.label && svg("text", {}, this.label(index)));
  }

  #drag(down, index) {
    const handle = down.currentTarget;
    const listening = new AbortController();
    const until = { signal: listening.signal };
    let dragging = false;
    down.preventDefault();
    handle.focus({ preventScroll: true });
    handle.setPointerCapture(down.pointerId);
    handle.addEventListener("lostpointercapture", () => listening.abort(), until);
    handle.addEventListener("pointermove", (event) => {
      if (!dragging && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 3) return;
      if (!dragging) this.before();
      dragging = true;
      const { x, y } = this.map.toMetres(event);
      this.#move(index, snapped(x, this.step), snapped(y, this.step));
    }, until);
  }

  #key(event, index) {
    const { x, y } = this.points()[index];
    const step = NUDGE * (event.shiftKey ? 10 : 1);
    if (event.key in ARROWS) {
      this.before();
      this.#move(index, tidy(x + ARROWS[event.key][0] * step), tidy(y + ARROWS[event.key][1] * step));
    } else if (["Delete", "Backspace"].includes(event.key) && this.remove) {
      this.remove(index);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #move(index, x, y) {
    Object.assign(this.points()[index], { x, y });
    this.draw();
    this.moved();
  }
}

/** The same list as inputs. It takes the options of `Handles`; with `swap`, points have ids and an order. */
export class Rows {
  constructor(element, options) {
    Object.assign(this, { element, before() {} }, options);
    this.draw();
  }

  draw() {
    const [points, rows] = [this.points(), this.element.children];
    while (rows.length > points.length) this.element.lastChild.remove();
    while (rows.length < points.length) this.element.append(this.#row(rows.length));
    points.forEach((point, index) => {
      for (const input of rows[index].querySelectorAll("input")) {
        const { key } = input.dataset;
        if (input !== this.typing) input.value = key === "id" ? point.id : shown(point[key]);
      }
    });
  }

  #row(index) {
    const name = `${this.noun} ${index + 1}`;
    const limit = Math.floor(toUnits(10000));
    const input = (key, attributes) =>
      el("input", { "data-key": key, "aria-label": `${key} of ${name}`, required: true, ...attributes,
        oninput: ({ target }) => this.#type(target, index) });
    const number = (key) => input(key, { type: "number", step: "any", min: -limit, max: limit });
    const button = (label, picture, onclick, extra = "") =>
      el("button", { class: `button small ghost ${extra}`, type: "button", "aria-label": label, title: label, onclick }, icon(picture));
    return fill(el("div", { class: "point" }),
      this.swap ? input("id", { maxlength: 40, autocapitalize: "off" }) : el("span", { class: "muted" }, index + 1),
      number("x"), number("y"),
      this.swap && (index ? button(`Move ${name} up`, "arrow-left", () => this.swap(index), "earlier") : el("span")),
      button(`Remove ${name}`, "x", () => this.remove(index)));
  }

  #type(input, index) {
    const { key } = input.dataset;
    if (!input.validity.valid) return;
    this.before();
    this.points()[index][key] = key === "id" ? input.value.trim() : typed(input.value);
    this.typing = input;
    this.moved();
    this.typing = null;
  }
}
