// <site-replay>: stored detections on a map, with one page of them in memory at a time.

import { api } from "../js/api.js";
import { el, fill, icon, notice, parts, set, show } from "../js/dom.js";
import { dateTime } from "../js/format.js";
import { TRAIL_SECONDS } from "../js/map-people.js";
import { SiteMap } from "../js/map.js";
import { headcount } from "../js/states.js";

const GAP_SECONDS = 10; // A frame says nothing about a moment longer after it than this.
const LONGEST_TICK_SECONDS = 0.25; // A hidden tab gets no ticks, and must not jump on its return.
const NO_PAGE = { from: Infinity, until: -Infinity, frames: [] };

/** It fires "time" whenever it shows another moment. */
class SiteReplay extends HTMLElement {
  time = 0;
  #span = null;
  #page = NO_PAGE;
  #loading = false;
  #playing = false;
  #animation = 0;
  #shown = null;

  connectedCallback() {
    if (this.map) return;
    this.parts = parts(this);
    this.map = new SiteMap(this.parts.map);
    this.parts.play.addEventListener("click", () => this.play(!this.#playing));
    this.parts.scrubber.addEventListener("input", ({ target }) => this.seek(this.#span.start + target.valueAsNumber));
    if (this.dataset.start) this.open({ start: Number(this.dataset.start), end: Number(this.dataset.end) });
  }

  disconnectedCallback() {
    this.play(false);
  }

  /** Show a stretch of the site's history or, with `rerun`, of that job's result. */
  async open({ start, end, rerun }, time = null) {
    const span = (this.#span = { start, end, rerun });
    [this.#page, this.#loading, this.time] = [NO_PAGE, false, time ?? start];
    set(this.parts.scrubber, { min: 0, max: end - start });
    await this.#load();
    if (span === this.#span && time === null) this.seek(this.#page.frames.find((frame) => frame.time >= start)?.time ?? start);
  }

  seek(time) {
    this.time = Math.min(Math.max(time, this.#span.start), this.#span.end);
    this.#draw();
  }

  play(playing) {
    this.#playing = playing;
    fill(this.parts.play, icon(playing ? "pause" : "play"), playing ? "Pause" : "Play");
    cancelAnimationFrame(this.#animation);
    if (!playing) return;
    if (this.time >= this.#span.end) this.seek(this.#span.start);
    let before = performance.now();
    const tick = (now) => {
      this.#animation = requestAnimationFrame(tick);
      if (!this.#loading) this.#advance(Math.min(Math.max(now - before, 0) / 1000, LONGEST_TICK_SECONDS));
      before = now;
    };
    this.#animation = requestAnimationFrame(tick);
  }

  /** Stretches without frames are skipped. */
  #advance(seconds) {
    const { frames, until } = this.#page;
    const index = this.#indexNow();
    const resumeAt = this.#isCurrent(frames[index]) ? 0 : frames[index + 1]?.time ?? until;
    this.seek(Math.max(this.time + seconds * this.parts.speed.value, resumeAt));
    if (this.time >= this.#span.end) this.play(false);
  }

  #indexNow() {
    return this.#page.frames.findLastIndex((frame) => frame.time <= this.time);
  }

  #isCurrent(frame) {
    return frame !== undefined && this.time - frame.time <= GAP_SECONDS;
  }

  async #load() {
    const [span, from] = [this.#span, this.time];
    const page = { from, until: Math.max(from - TRAIL_SECONDS, 0), frames: [] };
    this.#loading = true;
    try {
      while (page.until <= from) {
        const query = { start: page.until, end: span.end + 0.01, rerun: span.rerun };
        const { results, next, simulated } = await api("detections/", { query });
        Object.assign(page, { frames: page.frames.concat(results), until: next ?? Infinity });
        this.parts.simulated.hidden = !simulated;
      }
    } catch (error) {
      page.error = error.message;
    }
    if (span !== this.#span) return;
    [this.#page, this.#loading] = [page.error ? NO_PAGE : page, false];
    if (!page.error) return this.#draw();
    this.play(false);
    this.#showFrame(null, -1);
    this.#explain(["danger", "The replay could not be loaded", page.error]);
  }

  #draw() {
    const label = dateTime(this.time);
    this.parts.scrubber.value = this.time - this.#span.start;
    set(this.parts.scrubber, { "aria-valuetext": label });
    show(this.parts.clock, label, String);
    this.dispatchEvent(new Event("time"));
    if (this.time < this.#page.from || this.time >= this.#page.until) {
      if (!this.#loading) this.#load();
      return;
    }
    const index = this.#indexNow();
    const frame = this.#isCurrent(this.#page.frames[index]) ? this.#page.frames[index] : null;
    this.#showFrame(frame, index);
    if (!frame) this.#explain(["info", "No frames", "Nothing is stored for this moment."]);
    else this.#explain(frame.seeing ? null : ["warn", "Could not see", "Somebody may have been there."]);
  }

  #showFrame(frame, index) {
    show(this.parts.count, headcount(frame?.seeing ? frame.targets.length : null), String);
    if (frame === this.#shown) return;
    const { frames } = this.#page;
    const followsOn = frame && frames[index - 1] === this.#shown;
    this.#shown = frame;
    if (!followsOn) this.map.clearPeople();
    if (!frame) return;
    const earlier = followsOn ? [] : frames.filter(({ time }) => time < frame.time && time > frame.time - TRAIL_SECONDS);
    this.map.setPeople(frame.targets, frame.time, earlier);
  }

  #explain(reason) {
    show(this.parts.veil, reason, () => reason && notice(reason[0], el("strong", {}, reason[1]), reason[2]));
  }
}

customElements.define("site-replay", SiteReplay);
