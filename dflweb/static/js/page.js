// What every page does: copy buttons, confirmations, the theme, the menu, and htmx's headers.

import { toast } from "./dom.js";

const BUSY_MS = 10000;

async function copy(button) {
  const source = button.previousElementSibling;
  // The clipboard is closed to pages served over plain HTTP, as on a home network.
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast("Copied.", "ok");
  } catch {
    getSelection().selectAllChildren(source);
    if (document.execCommand("copy")) toast("Copied.", "ok");
    else toast("The text is selected. Copy it with the keyboard.", "info");
  }
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.theme || system) === "dark" ? "light" : "dark";
  root.theme = wanted === system ? "" : wanted;
  localStorage.setItem("theme", root.theme);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", ({ target }) => {
  const copyButton = target.closest("[data-copy]");
  if (copyButton) copy(copyButton);
  if (target.closest("[data-theme-switch]")) switchTheme();
  closeMenus(target);
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));
document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-autosubmit]")) target.form.requestSubmit();
});
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);
// A second press while the answer is on its way would make a second site, token or upload.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = true;
  const release = () => (form.ariaBusy = null);
  setTimeout(release, BUSY_MS); // The user may have stopped the request.
  addEventListener("pageshow", release, { once: true });
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = document.body.dataset.csrf;
});
document.addEventListener("htmx:beforeSwap", (event) => {
  // A session that has ended answers with the sign-in page, which must not land inside this one.
  if (new URL(event.detail.xhr.responseURL).pathname === document.body.dataset.signIn) {
    event.preventDefault();
    location.reload();
  }
});
document.addEventListener("htmx:responseError", ({ detail }) => toast(`The server answered ${detail.xhr.status}.`));
document.addEventListener("htmx:sendError", () => toast("The server cannot be reached."));

document.querySelector("[aria-invalid=true]")?.focus();
