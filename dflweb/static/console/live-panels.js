// The words round the live map.

import { badge, el, icon, notice } from "../js/dom.js";
import { dateTime, day, duration, length, plural, shortClock } from "../js/format.js";
import { colourOf } from "../js/map-people.js";
import { canOperate, countdown, incidentUrl, postButton } from "../js/site.js";
import { ARMING_LOOKS, headcount } from "../js/states.js";

const { calibrationUrl, gatewaysUrl } = document.getElementById("live").dataset;
const link = (href, text) => href && el("a", { href }, text);
const toGateways = () => link(gatewaysUrl, "Check the gateways");
const toCalibration = () => link(calibrationUrl, "Calibrate");

/** Why the map says nothing about who is there now. */
export function veil({ status, cutOff, time }) {
  const say = (tone, heading, ...text) => notice(tone, el("strong", {}, heading), ...text);
  if (cutOff) return say("warn", "This map is out of date", time && `It shows ${dateTime(time)}.`);
  switch (status) {
    case "waiting":
      return say("info", "Waiting for the first frame", "No gateway has sent anything yet. ", toGateways());
    case "uncalibrated":
      return say("warn", "Not calibrated", "Frames arrive, but nobody can be located until the empty area is measured. ", toCalibration());
    case "offline":
      return say("danger", "Offline: somebody may be there", `The last frame came at ${dateTime(time)}. `, toGateways());
    case "deaf":
      return say("danger", "Cannot see: somebody may be there", "Too few links are heard. Check the nodes' power, and look for interference.");
    case "error":
      return say("danger", "The dictionary fails: somebody may be there", "Frames are stored, but not located. ", toCalibration());
    default:
      return null;
  }
}

export const warnings = ({ stale, tamper }) => [
  stale && notice("warn", el("strong", {}, "The dictionary is stale. "),
    "Nodes were added, removed or moved after it was built, so positions may be wrong. ", toCalibration()),
  tamper && notice("danger", el("strong", {}, "Many links were lost at once. "), "Somebody may be jamming or covering the radios."),
];

export function arming({ state, deadline, next }) {
  const [tone, text, iconName] = ARMING_LOOKS[state];
  const schedule = next && `${next.action === "arm" ? "Arms" : "Disarms"} ${day(next.time)}, ${shortClock(next.time)}`;
  const button = state === "disarmed"
    ? postButton("primary", "arm/", icon("lock"), "Arm")
    : postButton("", "disarm/", icon("unlock"), "Disarm");
  return [
    schedule && el("span", { class: "muted small" }, schedule),
    badge(tone, deadline ? [`${text}: `, countdown(deadline)] : text, iconName),
    canOperate && button,
  ];
}

export const people = (targets) => targets.map(({ id, x, y, sigma, ignored }) => {
  const figure = icon("user");
  figure.style.color = colourOf(id);
  return el("li", {}, figure, el("span", {}, `${length(x)}, ${length(y)}`),
    el("span", { class: "muted" }, ignored ? "ignored" : `± ${length(sigma)}`));
});

export const zones = (all) => all.map(({ name, people: count }) =>
  el("li", {}, name, count ? badge("info", headcount(count), "user") : el("span", { class: "muted" }, headcount(count))));

export function nodes({ total, known, silent, shifted }) {
  if (!known) return `${total}, state unknown`;
  if (!silent.length && !shifted.length) return badge("ok", `All ${total} heard`);
  const line = (tone, ids, what) => ids.length > 0 && el("div", {}, badge(tone, what), ` ${ids.join(", ")}`);
  return [line("danger", silent, "Silent"), line("warn", shifted, "Perhaps moved")];
}

export function frames({ age, rate }) {
  if (age == null) return "None yet";
  return age > 3 ? `Last ${duration(age)} ago` : rate ? `${rate.toFixed(1)} a second` : "Arriving";
}

export const incidents = (count) => (count ? link(incidentUrl(), plural(count, "unresolved", "unresolved")) : "None unresolved");
