// Refreshes a site's page whenever its arming, status or incidents change.
import { feed } from "../js/socket.js";
import { refresh } from "./refresh.js";

let shown;

feed.on("state", ({ revision, status, alarm }) => {
  const now = JSON.stringify([revision, status, alarm.state, alarm.open, alarm.incident]);
  if (now !== shown) refresh();
  shown = now;
});
