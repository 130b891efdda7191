// The History page. The stretch in view is kept in the address, so links and Back work.

import { api, apiUrl } from "../js/api.js";
import { badge, el, fill, parts, readJson } from "../js/dom.js";
import { dateTime, duration, fromWallClock, toWallClock } from "../js/format.js";
import { paintLegend } from "../js/raster.js";
import { incidentUrl } from "../js/site.js";
import { feed } from "../js/socket.js";
import { INCIDENT_KINDS } from "../js/states.js";
import { rerunForm, trialForm } from "./forms.js";
import { occupancyHeat, zoneTimes } from "./occupancy.js";
import "./replay.js";
import { Timeline } from "./timeline.js";

const MOST_BINS = 300;
const LEAST_BIN_SECONDS = 2; // Any shorter, and slow radios leave bins without a frame.
const INCIDENT_MARGIN_SECONDS = 10;

const { reruns, methods, ...opening } = readJson("history-opening");
const part = parts(document.getElementById("history"));
const replay = document.querySelector("site-replay");
const fields = part.span.elements;
const timeline = new Timeline(part.timeline, { onSeek: (time) => replay.seek(time), onZoom: go });
let stretch = opening;
let heat = null;

const span = () => ({ start: stretch.start, end: stretch.end });

function complain(text) {
  part.spanError.textContent = text;
  part.spanError.hidden = !text;
}

/** A rerun stays chosen while the stretch overlaps it. */
function go(start, end, rerun = stretch.rerun) {
  [start, end] = [Math.max(Math.floor(start), 0), Math.ceil(end)];
  const run = reruns.find(({ id }) => id === rerun)?.result;
  const next = { start, end, rerun: run && run.start < end && run.end > start ? rerun : null };
  history.pushState(next, "", `?start=${start}&end=${end}${next.rerun ? `&rerun=${rerun}` : ""}`);
  open(next);
}

async function open(next) {
  stretch = next;
  const { start, end } = next;
  [fields.start.value, fields.end.value] = [toWallClock(start), toWallClock(end)];
  document.getElementById("export").href = apiUrl("detections.csv", next);
  complain("");
  listSources();
  replay.open(next, replay.time > start && replay.time < end ? replay.time : null);
  const bins = Math.min(Math.max(Math.floor((end - start) / LEAST_BIN_SECONDS), 1), MOST_BINS);
  try {
    const [counts, occupancy, incidents] = await Promise.all([
      api("timeline/", { query: { start, end, bins } }),
      api("occupancy/", { query: { start, end } }),
      api("incidents/", { query: { lasting_to: start, before: end } }),
    ]);
    if (next !== stretch) return;
    timeline.show(counts, incidents.results);
    showOccupancy(occupancy);
    listIncidents(incidents);
  } catch (error) {
    if (next === stretch) complain(error.message);
  }
}

function listSources() {
  const label = ({ method, start }) => `Run again with ${methods[method]}, ${dateTime(start)}`;
  fill(part.source, el("option", { value: "" }, "As recorded"), reruns.map(({ id, result }) => el("option", { value: id }, label(result))));
  part.source.value = stretch.rerun ?? "";
  part.source.hidden = !reruns.length;
}

function showRerun(id) {
  const run = reruns.find((job) => job.id === id)?.result;
  const { start, end } = run && (run.start >= stretch.end || run.end <= stretch.start) ? run : stretch;
  go(start, end, id);
}

function showOccupancy(occupancy) {
  const found = occupancyHeat(occupancy);
  heat = found.heat;
  part.heatTop.textContent = duration(found.most);
  fill(part.zones, occupancy.seconds !== null ? zoneTimes(occupancy) : el("p", { class: "muted" }, "Unknown: nothing was located in this stretch."));
  showHeat();
}

function showHeat() {
  replay.map.setHeat(part.heat.checked ? heat : null);
  part.heatKey.hidden = !part.heat.checked || !heat;
  part.veil.hidden = !part.heatKey.hidden;
}

function listIncidents({ count, results }) {
  const item = ({ id, kind, summary, start, end }) => {
    const onclick = () => go(start - INCIDENT_MARGIN_SECONDS, (end ?? feed.now()) + INCIDENT_MARGIN_SECONDS, null);
    return el("li", {},
      el("div", { class: "row spread" }, badge(kind === "fault" ? "warn" : "danger", INCIDENT_KINDS[kind]),
        el("button", { class: "button small", type: "button", onclick }, "Go there")),
      el("a", { href: incidentUrl(id) }, summary), el("p", { class: "muted small" }, dateTime(start)));
  };
  fill(part.incidents,
    count > results.length && el("p", { class: "muted small" }, `The newest ${results.length} of ${count}. Zoom in to see the others.`),
    count ? el("ul", { class: "list" }, results.map(item)) : el("p", { class: "muted" }, "None in this stretch."));
}

/** Move each end by a share of the stretch's length. */
function stretchBy(startShare, endShare) {
  const seconds = stretch.end - stretch.start;
  go(stretch.start + seconds * startShare, stretch.end + seconds * endShare);
}

part.presets.addEventListener("click", ({ target }) => target.value && go(feed.now() - target.value, feed.now()));
part.earlier.addEventListener("click", () => stretchBy(-1, -1));
part.later.addEventListener("click", () => stretchBy(1, 1));
part.wider.addEventListener("click", () => stretchBy(-1, 1));
part.span.addEventListener("submit", (event) => {
  event.preventDefault();
  const [start, end] = [fromWallClock(fields.start.value), fromWallClock(fields.end.value)];
  if (end > start) go(start, end);
  else complain("The end must come after the start.");
});
part.source.addEventListener("change", () => showRerun(Number(part.source.value) || null));
part.heat.addEventListener("change", showHeat);
replay.addEventListener("time", () => timeline.point(replay.time));
addEventListener("popstate", ({ state }) => open(state ?? opening));

const forms = document.forms;
if (forms.trial) trialForm(forms.trial, span, replay);
if (forms.rerun) {
  rerunForm(forms.rerun, span, (job) => {
    reruns.unshift(job);
    showRerun(job.id);
  });
}
paintLegend(part.heatRamp, "dwell");
open(opening);
