// Doing something with the stretch in view: running it again, or keeping it as a trial.

import { api } from "../js/api.js";
import { el, fill, notice, parts, svg, toast } from "../js/dom.js";
import { clock, fromUnits, length, toUnits } from "../js/format.js";
import { watchJob } from "../js/jobs.js";
import { points } from "../js/map-shapes.js";

const DRAG_PX = 4;

/** Run `action` on submit, and show what it says or why it failed. What was typed stays. */
function onSubmit(form, action) {
  const { submit, outcome } = parts(form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    [submit.disabled, outcome.hidden] = [true, true];
    fill(outcome, await action().then((text) => notice("ok", text), (error) => notice("danger", error.message)));
    [submit.disabled, outcome.hidden] = [false, false];
  });
}

export function rerunForm(form, currentSpan, onDone) {
  const { progress, message, cancel } = parts(form);
  onSubmit(form, async () => {
    const [kind, choice] = form.elements.with.value.split(":");
    const { id } = await api("reruns/", { body: { ...currentSpan(), [kind]: kind === "method" ? choice : Number(choice) } });
    cancel.onclick = () => api(`jobs/${id}/cancel/`, { method: "POST" }).catch((error) => toast(error.message));
    progress.hidden = false;
    const job = await watchJob(id, (running) => {
      progress.firstElementChild.value = running.progress;
      message.textContent = running.message || "Waiting for its turn";
    }).finally(() => (progress.hidden = true));
    if (job.state !== "done") throw new Error(job.message);
    onDone(job);
    return `Somebody was found in ${job.result.occupied} of ${job.result.frames} frames. The replay now shows this run.`;
  });
}

export function trialForm(form, currentSpan, replay) {
  const { standing, walk, waypoints } = parts(form);
  const { name, kind, x, y } = form.elements;
  const { map } = replay;
  const panel = form.closest("details");
  let path = [];
  const position = () => ({ x: fromUnits(x.valueAsNumber), y: fromUnits(y.valueAsNumber) });

  function marked() {
    if (!panel.open || kind.value === "vacant") return [];
    if (kind.value === "walk") return path.map(([, ...place]) => place);
    return x.value && y.value ? [Object.values(position())] : [];
  }

  function drawMarks() {
    const places = marked();
    const dots = places.map((place) => map.toPixels(...place)).map(([cx, cy]) => svg("circle", { class: "map-handle", cx, cy, r: 6 }));
    fill(map.overlay, svg("polyline", { class: "map-line", points: points(map, places) }), dots);
  }

  function setPath(next) {
    path = next.sort((a, b) => a[0] - b[0]);
    fill(waypoints, path.map((waypoint) => el("li", {}, `${clock(waypoint[0])}: ${length(waypoint[1])}, ${length(waypoint[2])} `,
      el("button", { class: "button small ghost", type: "button", onclick: () => setPath(path.filter((other) => other !== waypoint)) }, "Remove"))));
    drawMarks();
  }

  function mark(place) {
    if (kind.value === "walk") setPath([...path.filter(([time]) => time !== replay.time), [replay.time, place.x, place.y]]);
    if (kind.value === "standing") [x.value, y.value] = [place.x, place.y].map((metres) => toUnits(metres).toFixed(2));
    drawMarks();
  }

  let pressed = null;
  map.svg.addEventListener("pointerdown", (event) => (pressed = event));
  map.svg.addEventListener("pointerup", (event) => {
    const moved = pressed ? Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) : Infinity;
    if (panel.open && moved < DRAG_PX) mark(map.toMetres(event));
  });
  form.addEventListener("input", () => {
    for (const [value, fields] of Object.entries({ standing, walk })) fields.hidden = fields.disabled = kind.value !== value;
    drawMarks();
  });
  panel.addEventListener("toggle", drawMarks);
  map.onDraw(drawMarks);

  onSubmit(form, async () => {
    if (kind.value === "walk" && path.length < 2) throw new Error("Mark at least two places on the map, at different moments.");
    const where = { vacant: {}, standing: position(), walk: { path } }[kind.value];
    const trial = await api("stretches/", { body: { ...currentSpan(), name: name.value, kind: kind.value, ...where } });
    return `Saved “${trial.name}”. The next dictionary that you build can use it.`;
  });
}
