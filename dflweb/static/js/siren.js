// An alarm that reaches somebody who is looking at another tab: a sound and a flashing title.

const BEAT_MS = 1000;
const TONES_HZ = [880, 660];
const title = document.title;
let timer = null;
let audio = null;
let audible = true;

function beep() {
  // Browsers let a page make sound only once somebody has clicked or typed in it.
  if (!navigator.userActivation?.hasBeenActive) return;
  audio ??= new AudioContext();
  const [oscillator, volume] = [new OscillatorNode(audio, { type: "triangle" }), new GainNode(audio, { gain: 0.2 })];
  TONES_HZ.forEach((hertz, index) => oscillator.frequency.setValueAtTime(hertz, audio.currentTime + index / 4));
  oscillator.connect(volume).connect(audio.destination);
  oscillator.start();
  oscillator.stop(audio.currentTime + TONES_HZ.length / 4);
}

function beat() {
  document.title = `${document.title.startsWith("⚠") ? "" : "⚠ "}ALARM · ${title}`;
  if (audible) beep();
}

export function ring(ringing, { silenced = false } = {}) {
  audible = !silenced;
  if (ringing === (timer !== null)) return;
  clearInterval(timer);
  timer = ringing ? setInterval(beat, BEAT_MS) : null;
  if (ringing) beat();
  else document.title = title;
}
