// On every page of a site: its status, and a banner for an alarm or a lost connection.

import { api } from "./api.js";
import { badge, banner, el, show, toast } from "./dom.js";
import { dateTime, duration } from "./format.js";
import "./jobs.js";
import { alarmKey, muteButton, ring } from "./siren.js";
import { feed } from "./socket.js";
import { CONNECTION_LOOKS, INCIDENT_KINDS, STATUS_LOOKS, connectionBanner, isCutOff, isRinging } from "./states.js";

const alerts = document.getElementById("site-alerts");
const [connectionSlot, alarmSlot] = [0, 1].map(() => alerts.appendChild(el("div", { role: "alert" })));

export const canOperate = "canOperate" in document.body.dataset;
export const incidentUrl = (id) => `${alerts.dataset.incidentsUrl}${id ? `${id}/` : ""}`;

/** A button that posts to the site's API. What it changes comes back over the socket. */
export function postButton(classes, path, ...label) {
  async function onclick({ currentTarget: button, detail: clicks }) {
    if (clicks > 1) return; // By a double click's second half, Arm may have become Disarm.
    button.disabled = true;
    await api(path, { body: {} }).catch((error) => toast(error.message));
    button.disabled = false;
  }
  return el("button", { class: `button ${classes}`, type: "button", onclick }, ...label);
}

/** The time left until `deadline`, kept up to date. */
export const countdown = (deadline) =>
  el("span", { class: "nowrap", "data-deadline": deadline, role: "timer" }, duration(deadline - feed.now()));

function alarmBanner({ state, deadline, incident, keys }) {
  const ringing = keys.length > 0;
  const disarm = canOperate && state !== "disarmed" && postButton("", "disarm/", "Disarm");
  if (state === "pending" && !ringing) {
    return banner("calm", "clock", "Somebody entered", ["The alarm rings in ", countdown(deadline), "."], disarm);
  }
  if (incident?.status !== "open") return ringing ? banner("ringing", "bell", "Alarm", "", disarm, muteButton(keys)) : null;
  const remarks = [incident.late && "reported late", incident.simulated && "simulated"].filter(Boolean);
  const text = `${remarks.length ? `(${remarks.join(", ")}) ` : ""}${incident.summary} · ${dateTime(incident.start)}`;
  return banner(ringing ? "ringing" : "calm", ringing ? "bell" : "alert", INCIDENT_KINDS[incident.kind], text,
    canOperate && postButton("", `incidents/${incident.id}/acknowledge/`, "Acknowledge"),
    el("a", { class: "button ghost", href: incidentUrl(incident.id) }, "Details"),
    muteButton(keys));
}

function render() {
  const { state, connection } = feed;
  const look = state && !isCutOff(connection) ? STATUS_LOOKS[state.status] : CONNECTION_LOOKS[connection];
  show(document.getElementById("site-status"), look, () => badge(...look));
  show(connectionSlot, connection, connectionBanner);
  if (!state) return;
  document.getElementById("site-simulated").hidden = !state.simulated;
  const { incident, deadline, state: arming } = state.alarm;
  const keys = isRinging(state.alarm) ? [alarmKey(state)] : [];
  show(alarmSlot, { state: arming, deadline, incident, keys }, alarmBanner);
  ring("here", keys);
}

feed.on("state", render);
feed.on("connection", render);
setInterval(() => {
  for (const timer of document.querySelectorAll("[role=timer][data-deadline]")) {
    timer.textContent = duration(timer.dataset.deadline - feed.now());
  }
}, 500);
