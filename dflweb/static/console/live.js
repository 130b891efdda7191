// The live map. States may come faster than the screen; only the newest is drawn.

import { api } from "../js/api.js";
import { badge, parts, readJson, show } from "../js/dom.js";
import { SiteMap } from "../js/map.js";
import { decodeView } from "../js/pictures.js";
import { feed } from "../js/socket.js";
import { CONNECTION_LOOKS, headcount, isCutOff, unresolvedCount } from "../js/states.js";
import { LinkImages, changedLinks } from "./link-images.js";
import * as panels from "./live-panels.js";

const PANELS_MS = 250; // Numbers that change faster cannot be read.
const RATE_SECONDS = 5;
const PICTURES_LAST_SECONDS = 3;

const part = parts(document.getElementById("live"));
const methods = readJson("method-labels");
const map = new SiteMap(part.map);
const images = new LinkImages(part);

let dictionary = null;
let loadedRevision = null;
let loading = false;
let pictures = { view: null, time: 0, drawn: true };
let arrivals = [];
let drawPending = false;
let markedZones = "";

const targetsOf = ({ targets, alarm }) => targets.map((target) => ({ ...target, ignored: alarm.ignored.includes(target.id) }));
const isSeeing = () => feed.state.status === "live" && !isCutOff(feed.connection);

/** The revision rises when anything but a frame changes: a node, a zone, the dictionary. */
async function reloadConfiguration({ revision, dictionary: id }) {
  if (loading || revision === loadedRevision) return;
  loading = true;
  try {
    const [geometry, active] = await Promise.all([api("geometry/"), id && api(`dictionaries/${id}/`)]);
    const refit = geometry.layout !== map.geometry.layout || geometry.plan?.url !== map.geometry.plan?.url;
    map.setGeometry(geometry);
    if (refit) map.fit();
    [dictionary, loadedRevision] = [active, revision];
  } catch {
    // The next state tries again.
  }
  loading = false;
}

function keepPictures(view, time) {
  pictures = { view, time, drawn: false };
  drawSoon();
}

function take(state) {
  if (state.view) keepPictures(state.view, state.time);
  else if (state.time - pictures.time > PICTURES_LAST_SECONDS) keepPictures(null, state.time);
  if (feed.connection === "polling" && state.status === "live") {
    api("view/").then((view) => keepPictures(view, state.time), () => {});
  }
  if (state.frames !== arrivals.at(-1)?.frames) {
    arrivals = [...arrivals.filter(({ now }) => now > state.now - RATE_SECONDS), { now: state.now, frames: state.frames }];
  }
  reloadConfiguration(state);
  drawSoon();
}

function drawSoon() {
  if (!drawPending) requestAnimationFrame(drawMap);
  drawPending = true;
}

function drawMap() {
  drawPending = false;
  const { state } = feed;
  map.setPeople(targetsOf(state), state.time);
  map.setHealth(state.health);
  markZones(state.alarm);
  if (pictures.drawn) return;
  pictures.drawn = true;
  const view = pictures.view && decodeView(pictures.view);
  map.setHeat(view && { ...view, values: view.heat, max: 100 });
  map.setLinks(view ? changedLinks(view) : []);
  images.show(view);
}

function markZones({ state, zones }) {
  const key = JSON.stringify([state, zones]);
  if (key === markedZones) return;
  markedZones = key;
  const guarding = !["disarmed", "arming"].includes(state);
  map.markZones(({ id, kind }) => {
    const count = zones.find((zone) => zone.id === id)?.people;
    if (!count || kind === "ignore") return null;
    return { tone: guarding && kind === "alarm" ? "danger" : "info", label: headcount(count) };
  });
}

function frameRate() {
  const [first, last] = [arrivals[0], arrivals.at(-1)];
  return last.now - first.now > 1 ? (last.frames - first.frames) / (last.now - first.now) : null;
}

function drawPanels() {
  const { state, connection } = feed;
  show(part.connection, CONNECTION_LOOKS[connection], (look) => badge(...look));
  if (!state) return;
  const { alarm, health, status, time } = state;
  const [seeing, cutOff] = [isSeeing(), isCutOff(connection)];
  const hearing = !cutOff && ["live", "deaf"].includes(status);
  const cautions = { stale: dictionary?.stale ?? false, tamper: hearing && health.tamper };
  const text = (element, words) => show(element, words, String);

  for (const element of [part.map, part.images]) element.classList.toggle("stale", !seeing);
  part.planSwitch.hidden = !map.geometry.plan;
  part.warnings.hidden = !cautions.stale && !cautions.tamper;
  show(part.warnings, cautions, panels.warnings);
  show(part.veil, { status, cutOff, time: (cutOff || status === "offline") && time }, panels.veil);
  show(document.getElementById("arming"), { state: alarm.state, deadline: alarm.deadline, next: alarm.next }, panels.arming);
  text(part.count, seeing ? headcount(state.count) : "Occupancy unknown");
  show(part.people, seeing ? targetsOf(state) : [], panels.people);
  show(part.zones, alarm.zones.map((zone) => (seeing ? zone : { ...zone, people: null })), panels.zones);
  show(part.nodes, { total: map.geometry.nodes.length, known: hearing, ...health }, panels.nodes);
  text(part.frames, panels.frames({ age: time && feed.now() - time, rate: frameRate() }));
  text(part.method, dictionary ? `${methods[dictionary.method]}, dictionary ${dictionary.number}` : "None");
  show(part.incidents, unresolvedCount(alarm), panels.incidents);
}

for (const box of part.layers.querySelectorAll("input")) {
  const key = `layer ${box.name}`;
  box.checked = localStorage.getItem(key) !== "false";
  map.show(box.name, box.checked);
  box.addEventListener("change", () => {
    localStorage.setItem(key, box.checked);
    map.show(box.name, box.checked);
  });
}
feed.on("state", take);
setInterval(drawPanels, PANELS_MS);
