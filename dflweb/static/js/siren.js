// An alarm that reaches somebody who is looking at another tab: a sound and a flashing title.

import { el } from "./dom.js";

const BEAT_MS = 1000;
const TONES_HZ = [880, 660];
const title = document.title;
const ringing = new Map();
let timer = null;
let audio = null;

const mutedAlarms = () => JSON.parse(sessionStorage.getItem("muted")) ?? [];

/** What tells one alarm from the next, given its site's state. */
export const alarmKey = ({ site, alarm }) => `${site} ${alarm.incident?.id}`;
const areMuted = (keys) => keys.every((key) => mutedAlarms().includes(key));

export function muteButton(keys) {
  function onclick({ currentTarget }) {
    sessionStorage.setItem("muted", JSON.stringify([...mutedAlarms(), ...keys]));
    currentTarget.remove();
  }
  return !areMuted(keys) && el("button", { class: "button ghost", type: "button", onclick }, "Mute");
}

function beep() {
  audio ??= new AudioContext();
  audio.resume();
  if (audio.state !== "running") return;
  const [oscillator, volume] = [new OscillatorNode(audio, { type: "triangle" }), new GainNode(audio, { gain: 0.2 })];
  TONES_HZ.forEach((hertz, index) => oscillator.frequency.setValueAtTime(hertz, audio.currentTime + index / 4));
  oscillator.connect(volume).connect(audio.destination);
  oscillator.start();
  oscillator.stop(audio.currentTime + TONES_HZ.length / 4);
}

const allKeys = () => [...ringing.values()].flat();

function beat() {
  document.title = `${document.title.startsWith("⚠") ? "" : "⚠ "}ALARM · ${title}`;
  if (!areMuted(allKeys())) beep();
}

/** Say which alarms a `source` now knows of. The siren rings while any source has one. */
export function ring(source, keys) {
  ringing.set(source, keys);
  const wanted = allKeys().length > 0;
  if (wanted === (timer !== null)) return;
  clearInterval(timer);
  timer = wanted ? setInterval(beat, BEAT_MS) : null;
  if (wanted) beat();
  else document.title = title;
}

// Browsers let a page make sound only once somebody has clicked or typed in it.
const soundOff = document.getElementById("sound-off");
if (soundOff) {
  soundOff.hidden = navigator.userActivation.hasBeenActive;
  for (const event of ["click", "keyup"]) addEventListener(event, () => (soundOff.hidden = true), { once: true });
}
