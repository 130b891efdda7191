import "./follow.js";

document.getElementById("add-period")?.addEventListener("click", () => {
  const total = document.getElementById("id_form-TOTAL_FORMS");
  const row = document.getElementById("new-period").innerHTML;
  const periods = document.getElementById("periods");
  periods.insertAdjacentHTML("beforeend", row.replaceAll("__prefix__", total.value++));
  document.getElementById("no-periods")?.remove();
  periods.lastElementChild.querySelector("input").focus();
});
