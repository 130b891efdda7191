// Making elements. Text is always added as text, never parsed.

const ICONS = new URL("../icons.svg", import.meta.url).pathname;
const TONE_ICONS = { ok: "check", warn: "alert", danger: "alert", info: "info", neutral: "circle" };
const TOAST_MS = 7000;

/** Set attributes. `onclick` and the like add listeners; null and false remove the attribute. */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

const present = (children) => children.flat().filter((child) => child != null && child !== false);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

export const el = (tag, attributes, ...children) =>
  fill(set(document.createElement(tag), attributes), ...children);

export const svg = (tag, attributes, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `${ICONS}#${name}` }));

export const badge = (tone, text, iconName = TONE_ICONS[tone]) =>
  el("span", { class: `badge ${tone}` }, icon(iconName), text);

export const notice = (tone, ...children) =>
  el("div", { class: `notice ${tone}` }, icon(TONE_ICONS[tone]), el("div", {}, ...children));

export const banner = (tone, iconName, heading, text, ...buttons) =>
  el("div", { class: `alarm-banner ${tone}` }, icon(iconName), el("div", {}, el("strong", {}, heading), " ", text), ...buttons);

export function toast(text, tone = "danger") {
  const toasts = document.getElementById("toasts");
  if ([...toasts.children].some((shown) => shown.textContent === text)) return;
  const message = toasts.appendChild(notice(tone, text));
  setTimeout(() => message.remove(), TOAST_MS);
}

export const readJson = (id) => JSON.parse(document.getElementById(id).textContent);

const shownData = new WeakMap();

/** Fill an element from `build(data)`, unless it shows that data already: focus and clicks survive. */
export function show(element, data, build) {
  const key = JSON.stringify(data ?? null);
  if (shownData.get(element) === key) return;
  shownData.set(element, key);
  fill(element, build(data));
}

/** The elements marked `data-part="name"` under `root`, by name. */
export const parts = (root) =>
  Object.fromEntries([...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
