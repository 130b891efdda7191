// Between metres (y up) and an element's pixels, with zooming and panning.

const MARGIN_PX = { x: 46, y: 54 }; // For the nodes' names, and beyond them the axes and the buttons.
const MAX_ZOOM = 40;
const DRAG_PX = 4;
const KEY_PAN = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };
const KEY_ZOOM = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export class Viewport {
  #extent = [0, 0, 1, 1];
  #centre = { x: 0, y: 0 };
  #zoom = 1;

  constructor(element, onChange) {
    this.element = element;
    this.onChange = onChange;
    this.#measure();
    new ResizeObserver(() => this.#measure() && onChange()).observe(element);
    element.addEventListener("pointerdown", (event) => this.#drag(event));
    element.addEventListener("keydown", (event) => this.#key(event));
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** Pixels a metre. */
  get scale() {
    const [x0, y0, x1, y1] = this.#extent;
    const room = (pixels, margin) => Math.max(pixels - 2 * margin, 1);
    return this.#zoom * Math.min(room(this.width, MARGIN_PX.x) / (x1 - x0), room(this.height, MARGIN_PX.y) / (y1 - y0));
  }

  fit(extent) {
    const [x0, y0, x1, y1] = (this.#extent = extent);
    this.#centre = { x: (x0 + x1) / 2, y: (y0 + y1) / 2 };
    this.#zoom = 1;
    this.zoomBy(1);
  }

  toPixels(x, y) {
    const { scale } = this;
    return [this.width / 2 + (x - this.#centre.x) * scale, this.height / 2 - (y - this.#centre.y) * scale];
  }

  toMetres({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    return {
      x: this.#centre.x + (clientX - box.left - this.width / 2) / this.scale,
      y: this.#centre.y - (clientY - box.top - this.height / 2) / this.scale,
    };
  }

  /** What is in view: [x0, y0, x1, y1] in metres. */
  bounds() {
    const { x, y } = this.#centre;
    const [across, up] = [this.width / 2 / this.scale, this.height / 2 / this.scale];
    return [x - across, y - up, x + across, y + up];
  }

  zoomBy(factor, fixed = this.#centre) {
    const zoom = Math.min(Math.max(this.#zoom * factor, 1 / MAX_ZOOM), MAX_ZOOM);
    const shrink = this.#zoom / zoom;
    this.#centre = {
      x: fixed.x + (this.#centre.x - fixed.x) * shrink,
      y: fixed.y + (this.#centre.y - fixed.y) * shrink,
    };
    this.#zoom = zoom;
    this.element.classList.toggle("zoomed", zoom !== 1);
    this.onChange();
  }

  #measure() {
    const { clientWidth, clientHeight } = this.element;
    const changed = clientWidth !== this.width || clientHeight !== this.height;
    [this.width, this.height] = [clientWidth, clientHeight];
    return changed;
  }

  #pan(right, down) {
    this.#centre = { x: this.#centre.x - right / this.scale, y: this.#centre.y + down / this.scale };
    this.onChange();
  }

  #drag(start) {
    if (start.defaultPrevented || start.button || start.target.closest("button, a")) return;
    if (start.pointerType === "touch" && this.#zoom === 1) return; // The finger scrolls the page.
    const dragging = new AbortController();
    const { signal } = dragging;
    let last = start;
    addEventListener("pointermove", (event) => {
      if (event.pointerId !== start.pointerId) return;
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === start && Math.hypot(right, down) < DRAG_PX) return;
      last = event;
      this.#pan(right, down);
    }, { signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => dragging.abort(), { signal });
  }

  #key(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in KEY_PAN) this.#pan(...KEY_PAN[event.key]);
    else if (event.key in KEY_ZOOM) this.zoomBy(KEY_ZOOM[event.key]);
    else return;
    event.preventDefault();
  }

  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY / 300), this.toMetres(event));
  }
}
