import { refresh } from "./refresh.js";

const REFRESH_MS = 5000;

document.addEventListener("change", ({ target }) => {
  if (target.id !== "choose-all") return;
  for (const box of document.querySelectorAll("[name=chosen]:enabled")) box.checked = target.checked;
});

setInterval(() => document.hidden || refresh(), REFRESH_MS);
