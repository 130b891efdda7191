// The page's one connection to its site. It reconnects by itself, and polls while it has no socket.

import { api } from "./api.js";
import { site } from "./format.js";

const RETRY_MS = 1500;
const TIMEOUT_MS = 4000;
// A dead network closes no socket, so a quiet one is checked against REST.
const QUIET_MS = 5000;
const ACCESS_ENDED = 4403;

class Feed {
  state = null;
  connection = "connecting";
  #listeners = { state: new Set(), job: new Set(), connection: new Set() };
  #socket = null;
  #heardAt = performance.now();
  #clockOffset = 0;
  #started = false;

  /** Listen to "state", "job" or "connection". Returns a function that stops listening. */
  on(kind, listener) {
    this.#listeners[kind].add(listener);
    if (this[kind]) listener(this[kind]);
    if (!this.#started) this.#run();
    return () => this.#listeners[kind].delete(listener);
  }

  /** Unix seconds by the server's clock. */
  now() {
    return Date.now() / 1000 + this.#clockOffset;
  }

  async #run() {
    this.#started = true;
    this.#open();
    while (this.connection !== "ended") {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      if (this.connection !== "live" || performance.now() - this.#heardAt > QUIET_MS) await this.#poll();
    }
  }

  #open() {
    const query = document.body.dataset.feed === "view" ? "?view=1" : "";
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/sites/${site.slug}/${query}`);
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "state") this.#take(message, "live");
      else if (message.type === "job") this.#tell("job", message);
    };
    socket.onclose = ({ code }) => {
      this.#socket = null;
      if (code === ACCESS_ENDED) this.#become("ended");
      else if (this.connection === "live") this.#become("connecting");
    };
    this.#socket = socket;
  }

  #drop() {
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  async #poll() {
    const askedAt = performance.now();
    let state, failure;
    try {
      state = await api("state/", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    } catch (error) {
      failure = error;
    }
    if (this.#heardAt > askedAt || this.connection === "ended") return;
    if (failure) {
      this.#drop();
      this.#become([401, 403, 404].includes(failure.status) ? "ended" : "lost");
      return;
    }
    const missed = ["frames", "revision", "status"].some((key) => state[key] !== this.state?.[key]);
    if (this.connection === "live" && missed) this.#drop();
    this.#take(state, this.#socket && this.connection === "live" ? "live" : "polling");
    if (!this.#socket) this.#open();
  }

  #take(state, connection) {
    this.#heardAt = performance.now();
    this.#clockOffset = state.now - Date.now() / 1000;
    this.state = state;
    this.#become(connection);
    this.#tell("state", state);
  }

  #become(connection) {
    if (connection === this.connection) return;
    this.connection = connection;
    this.#tell("connection", connection);
  }

  #tell(kind, value) {
    for (const listener of this.#listeners[kind]) listener(value);
  }
}

export const feed = new Feed();
