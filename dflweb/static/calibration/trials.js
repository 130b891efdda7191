// Switching a trial on or off.

import { api } from "../js/api.js";
import { toast } from "../js/dom.js";

document.addEventListener("change", async ({ target }) => {
  if (!target.dataset.trial) return;
  const enabled = target.checked;
  try {
    await api(`trials/${target.dataset.trial}/`, { method: "PATCH", body: { enabled } });
    toast("Saved. It takes effect in the next dictionary that is built.", "ok");
  } catch (error) {
    target.checked = !enabled;
    toast(error.message);
  }
});
