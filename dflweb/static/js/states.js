// A site's states in words, as [tone, text, icon].

import { banner, el } from "./dom.js";
import { plural } from "./format.js";

export const STATUS_LOOKS = {
  live: ["ok", "Live", "radio"],
  waiting: ["neutral", "No frames yet", "clock"],
  uncalibrated: ["warn", "Not calibrated", "target"],
  offline: ["danger", "Offline", "wifi-off"],
  deaf: ["danger", "Cannot see", "alert"],
  error: ["danger", "Dictionary fails", "alert"],
};

export const ARMING_LOOKS = {
  disarmed: ["neutral", "Disarmed", "unlock"],
  arming: ["warn", "Exit delay", "clock"],
  armed: ["info", "Armed", "lock"],
  pending: ["warn", "Entry delay", "clock"],
  triggered: ["danger", "Alarm", "bell"],
};

export const CONNECTION_LOOKS = {
  connecting: ["neutral", "Connecting", "refresh"],
  live: ["ok", "Connected"],
  polling: ["warn", "Polling", "refresh"],
  lost: ["danger", "No connection", "wifi-off"],
  ended: ["danger", "Access ended", "lock"],
};

export const INCIDENT_KINDS = { intrusion: "Intrusion", tamper: "Tampering", fault: "Fault" };

export const isCutOff = (connection) => connection === "lost" || connection === "ended";

export const isRinging = ({ state, incident }) => state === "triggered" || (incident?.status === "open" && incident.kind !== "fault");

export function connectionBanner(connection) {
  if (connection === "lost") return banner("calm", "wifi-off", "No connection", "An alarm would not show here. Trying again.");
  if (connection !== "ended") return null;
  return banner("calm", "lock", "Access ended", "You were signed out, or are no longer a member.",
    el("a", { class: "button", href: location.href }, "Reload"));
}

/** A count of null means that the site cannot see, which must never read as "nobody". */
export function headcount(count) {
  if (count == null) return "Unknown";
  return count ? plural(count, "person", "people") : "Nobody";
}

export const unresolvedCount = (alarm) => Object.values(alarm.open).reduce((sum, count) => sum + count);
