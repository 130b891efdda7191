// Telling somebody who is not looking at the phone.

let audio = null;

/** Call in a click: browsers allow sound only after one. */
export function prepareSignals() {
  audio ??= new AudioContext();
  navigator.wakeLock?.request("screen").catch(() => {});
}

export function signal(hertz) {
  if (!audio) return;
  const tone = new OscillatorNode(audio, { frequency: hertz });
  tone.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.25);
  navigator.vibrate?.(200);
}
