import { duration } from "../js/format.js";
import { feed } from "../js/socket.js";
import "./follow.js";

setInterval(() => {
  const countdown = document.querySelector("[data-deadline]");
  if (!countdown) return;
  const left = Math.max(0, Math.ceil(countdown.dataset.deadline - feed.now()));
  countdown.textContent = `${duration(left)} left`;
}, 250);

document.getElementById("add-period")?.addEventListener("click", () => {
  const total = document.getElementById("id_form-TOTAL_FORMS");
  const row = document.getElementById("new-period").innerHTML;
  const periods = document.getElementById("periods");
  periods.insertAdjacentHTML("beforeend", row.replaceAll("__prefix__", total.value++));
  document.getElementById("no-periods")?.remove();
  periods.lastElementChild.querySelector("input").focus();
});
