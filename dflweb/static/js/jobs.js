// Following a job: `watchJob`, and the <job-progress> element of partials/job.html.

import { api } from "./api.js";
import { badge, parts, show, toast } from "./dom.js";
import { feed } from "./socket.js";

const POLL_MS = 3000; // For an end that the socket missed while it was down.
const LOOKS = {
  queued: ["neutral", "Queued", "clock"],
  running: ["info", "Running", "refresh"],
  waiting: ["info", "Running", "refresh"],
  done: ["ok", "Done"],
  failed: ["danger", "Failed"],
  cancelled: ["neutral", "Cancelled", "x"],
};

const isFinished = (job) => ["done", "failed", "cancelled"].includes(job.state);

/** Resolves with the whole job once it has ended, in whatever way. */
export function watchJob(id, onProgress = () => {}) {
  return new Promise((resolve, reject) => {
    const timer = setInterval(poll, POLL_MS);
    const stopListening = feed.on("job", (job) => {
      if (job.id === Number(id)) isFinished(job) ? poll() : onProgress(job);
    });
    function end(settle, outcome) {
      clearInterval(timer);
      stopListening();
      settle(outcome);
    }
    async function poll() {
      try {
        const job = await api(`jobs/${id}/`);
        onProgress(job);
        if (isFinished(job)) end(resolve, job);
      } catch (error) {
        if ([401, 403, 404].includes(error.status)) end(reject, error);
      }
    }
    poll();
  });
}

class JobProgress extends HTMLElement {
  async connectedCallback() {
    if (isFinished(this.dataset)) return;
    const { job: id, reload } = this.dataset;
    const complain = (error) => toast(error.message);
    this.querySelector("button")?.addEventListener("click", () =>
      api(`jobs/${id}/cancel/`, { method: "POST" }).then((job) => this.#show(job), complain),
    );
    const job = await watchJob(id, (job) => this.#show(job)).catch(complain);
    if (job && reload !== undefined) location.reload();
  }

  #show(job) {
    if (isFinished(this.dataset)) return;
    const { state, message } = parts(this);
    this.dataset.state = job.state;
    show(state, LOOKS[job.state], (look) => badge(...look));
    message.textContent = job.message;
    this.querySelector("progress").value = job.progress;
    if (isFinished(job)) for (const part of this.querySelectorAll("progress, button")) part.remove();
  }
}

customElements.define("job-progress", JobProgress);
