// On every page: the alarms of the user's other sites.

import { api } from "./api.js";
import { banner, el, show } from "./dom.js";
import { site } from "./format.js";
import { alarmKey, muteButton, ring } from "./siren.js";
import { connectionBanner, isRinging } from "./states.js";

const REFRESH_MS = 3000;
const TIMEOUT_MS = 8000;
const MOST_NAMES = 3;

const alerts = document.getElementById("site-alerts");
const [connectionSlot, alarmSlot] = [0, 1].map(() => alerts.appendChild(el("div", { role: "alert" })));

function alarmBanner(alarms) {
  if (!alarms.length) return null;
  const names = alarms.slice(0, MOST_NAMES).map(({ name }) => name).join(", ");
  const more = alarms.length > MOST_NAMES ? ` and ${alarms.length - MOST_NAMES} more` : "";
  return banner("ringing", "bell", site.slug ? "Alarm elsewhere" : "Alarm", names + more,
    el("a", { class: "button", href: alarms[0].page }, alarms.length > 1 ? "Open the first" : "Open its map"),
    muteButton(alarms.map(({ key }) => key)));
}

async function watch() {
  let connection = "live";
  try {
    const { results } = await api("/api/v1/overview/", { query: { in_alarm: true }, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const alarms = results
      .filter(({ slug, state }) => slug !== site.slug && isRinging(state.alarm))
      .map(({ name, page, state }) => ({ name: state.simulated ? `${name} (simulated)` : name, page, key: alarmKey(state) }));
    show(alarmSlot, alarms, alarmBanner);
    ring("elsewhere", alarms.map(({ key }) => key));
  } catch (error) {
    connection = [401, 403].includes(error.status) ? "ended" : "lost";
  }
  if (!site.slug) show(connectionSlot, connection, connectionBanner); // A site's pages follow their socket.
  if (connection !== "ended") setTimeout(watch, REFRESH_MS);
}

watch();
