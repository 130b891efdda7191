// Starts a capture and follows it. The server ends it, so this page may sleep or lose the network.

import { api } from "../js/api.js";
import { parts, readJson } from "../js/dom.js";
import { duration } from "../js/format.js";
import { SiteMap } from "../js/map.js";
import { feed } from "../js/socket.js";
import { onPress, onSubmit } from "../setup/forms.js";
import { CHOOSERS, directions } from "./places.js";
import { prepareSignals, signal } from "./signals.js";

const POLL_MS = 1000;
const TICK_MS = 200;
const PITCHES = { recording: 660, checking: 990 };
const ORDERS = {
  vacant: { countdown: "Leave the area", recording: "Stay outside" },
  standing: { countdown: "Go to the mark", recording: "Stand still" },
  walk: { countdown: "The simulated visitor is getting ready", recording: "The simulated visitor is walking" },
};

const ui = parts(document.querySelector(".capture"));
const guide = readJson("guide");
const map = new SiteMap(document.getElementById("map"));
let capture = null;
let shown = {};
let reachable = true;
const chosenPoints = CHOOSERS[guide.kind](map, guide, ui, () => !capture);
const direct = directions(map);
map.show("zones", false);

const act = async (action, body) => (capture = await api(`captures/${capture.id}/${action}/`, { method: "POST", body }));

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function wording(phase, now) {
  const { kind, start, end, taps, points } = capture;
  const left = (until) => String(Math.ceil(until - now));
  if (phase === "checking") {
    const late = now - end > 8 ? "Waiting up to a minute for frames that the gateway still holds." : "";
    return { order: "Checking the recording", figure: "", hint: `You may move now. ${late}` };
  }
  if (phase === "tapping") {
    const hint = `${taps.length} of ${points.length} reached. It ends by itself after ${duration(end - now)} without a tap.`;
    return { order: `${taps.length ? "Walk" : "Go"} to waypoint ${taps.length + 1}`, figure: "", hint };
  }
  const hint = phase === "countdown" ? "Recording starts at zero, with a beep." : "Recording. It finishes even if the screen goes off.";
  return { order: ORDERS[kind][phase], figure: left(phase === "countdown" ? start : end), hint };
}

function phaseAt(now) {
  const { kind, start, end, taps, points } = capture;
  if (now >= end) return "checking";
  if (kind === "walk" && taps.length < points.length) return "tapping";
  return now < start ? "countdown" : "recording";
}

function tick() {
  const { start, end, taps, points } = capture;
  const now = feed.now();
  const phase = phaseAt(now);
  const tapping = phase === "tapping";
  const next = tapping ? taps.length : taps.filter((time) => time <= now).length;
  const { order, figure, hint } = wording(phase, now);
  write(ui.order, order);
  write(ui.figure, figure);
  write(ui.hint, reachable ? hint : "The server cannot be reached. The capture goes on without this page.");
  write(ui.tap, `I am at waypoint ${next + 1}`);
  [ui.figure.hidden, ui.tap.hidden, ui.finish.hidden] = [!figure, !tapping, !tapping || next < 2];
  ui.progress.value = tapping ? next / points.length : Math.min(Math.max((now - start) / (end - start), 0), 1);
  if (shown.next !== next) direct(capture, next);
  if (shown.phase !== phase && phase in PITCHES) signal(PITCHES[phase]);
  shown = { phase, next };
}

async function follow(started) {
  capture = started;
  [ui.idle.hidden, ui.running.hidden] = [true, false];
  tick();
  scrollTo(0, 0);
  setInterval(tick, TICK_MS);
  while (capture.state === "running") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const before = capture;
    const latest = await api(`captures/${capture.id}/`).catch(() => null);
    reachable = latest !== null;
    if (latest && capture === before) capture = latest; // Else a tap's answer is newer.
  }
  location.reload();
}

/** The chosen lengths of time outlast the reload between one cell and the next. */
for (const select of ui.start.querySelectorAll("[name=countdown], [name=duration]")) {
  const key = `capture.${guide.kind}.${select.name}`;
  select.value = sessionStorage.getItem(key) ?? select.value;
  select.addEventListener("change", () => sessionStorage.setItem(key, select.value));
}

onSubmit(ui.start, async ({ countdown, duration }) => {
  prepareSignals();
  follow(await api("captures/", { body: { kind: guide.kind, points: chosenPoints(), countdown, duration } }));
});
onPress(ui.tap, () => act("tap", { waypoint: capture.taps.length }).then(tick));
onPress(ui.finish, () => act("finish"));
onPress(ui.cancel, () => act("cancel").then(() => location.reload()));
const keep = document.querySelector("[data-keep]");
onPress(keep, () => api(`captures/${keep.dataset.keep}/keep/`, { method: "POST" }).then(() => location.reload()));
feed.on("state", (state) => {
  map.setHealth(state.health);
  map.setPeople(state.status === "live" ? state.targets : [], state.time ?? 0);
});
if (guide.running) follow(guide.running);
