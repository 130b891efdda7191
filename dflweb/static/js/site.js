// On every page of a site: its status, and a banner for an alarm or a lost connection.

import { api } from "./api.js";
import { badge, el, icon, show, toast } from "./dom.js";
import { dateTime, duration } from "./format.js";
import "./jobs.js";
import { ring } from "./siren.js";
import { feed } from "./socket.js";
import { CONNECTION_LOOKS, INCIDENT_KINDS, STATUS_LOOKS, isCutOff } from "./states.js";

const alerts = document.getElementById("site-alerts");
const [connectionSlot, alarmSlot] = [0, 1].map(() => alerts.appendChild(el("div", { role: "alert" })));
const silenced = () => sessionStorage.getItem("silenced") === String(feed.state?.alarm.incident?.id);

export const canOperate = "canOperate" in document.body.dataset;
export const incidentUrl = (id) => `${alerts.dataset.incidentsUrl}${id ? `${id}/` : ""}`;

/** A button that posts to the site's API. What it changes comes back over the socket. */
export function postButton(classes, path, ...label) {
  async function onclick({ currentTarget: button }) {
    button.disabled = true;
    await api(path, { body: {} }).catch((error) => toast(error.message));
    button.disabled = false;
  }
  return el("button", { class: `button ${classes}`, type: "button", onclick }, ...label);
}

/** The time left until `deadline`, kept up to date. */
export const countdown = (deadline) =>
  el("span", { class: "nowrap", "data-deadline": deadline, role: "timer" }, duration(deadline - feed.now()));

const banner = (tone, iconName, heading, text, ...buttons) =>
  el("div", { class: `alarm-banner ${tone}` }, icon(iconName), el("div", {}, el("strong", {}, heading), " ", text), ...buttons);

function connectionBanner(connection) {
  if (connection === "lost") return banner("calm", "wifi-off", "No connection", "An alarm would not show here. Trying again.");
  if (connection !== "ended") return null;
  return banner("calm", "lock", "Access ended", "You were signed out, or are no longer a member of this site.",
    el("a", { class: "button", href: location.href }, "Reload"));
}

function silence() {
  sessionStorage.setItem("silenced", feed.state.alarm.incident?.id);
  render();
}

function alarmBanner({ state, deadline, incident, ringing, quiet }) {
  const disarm = canOperate && state !== "disarmed" && postButton("", "disarm/", "Disarm");
  if (state === "pending" && !ringing) {
    return banner("calm", "clock", "Somebody entered", ["The alarm rings in ", countdown(deadline), "."], disarm);
  }
  if (incident?.status !== "open") return ringing ? banner("ringing", "bell", "Alarm", "", disarm) : null;
  const remarks = [incident.late && "reported late", incident.simulated && "simulated"].filter(Boolean);
  const text = `${incident.summary} · ${dateTime(incident.start)}${remarks.length ? ` (${remarks.join(", ")})` : ""}`;
  return banner(ringing ? "ringing" : "calm", ringing ? "bell" : "alert", INCIDENT_KINDS[incident.kind], text,
    canOperate && postButton("", `incidents/${incident.id}/acknowledge/`, "Acknowledge"),
    el("a", { class: "button ghost", href: incidentUrl(incident.id) }, "Details"),
    ringing && !quiet && el("button", { class: "button ghost", type: "button", onclick: silence }, "Mute"));
}

function render() {
  const { state, connection } = feed;
  const look = state && !isCutOff(connection) ? STATUS_LOOKS[state.status] : CONNECTION_LOOKS[connection];
  show(document.getElementById("site-status"), look, () => badge(...look));
  show(connectionSlot, connection, connectionBanner);
  if (!state) return;
  document.getElementById("site-simulated").hidden = !state.simulated;
  const { incident, deadline, state: arming } = state.alarm;
  const ringing = arming === "triggered" || (incident?.status === "open" && incident.kind !== "fault");
  const quiet = ringing && silenced();
  show(alarmSlot, { state: arming, deadline, incident, ringing, quiet }, alarmBanner);
  ring(ringing, { silenced: quiet });
}

feed.on("state", render);
feed.on("connection", render);
setInterval(() => {
  for (const timer of document.querySelectorAll("[role=timer][data-deadline]")) {
    timer.textContent = duration(timer.dataset.deadline - feed.now());
  }
}, 500);
