// Preselects the browser's time zone.

const zones = document.querySelector("form[data-blank] [name=time_zone]");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && [...zones.options].some(({ value }) => value === own)) zones.value = own;

// Calibrating takes a moment, in which a second click would make a second site.
const simulated = document.getElementById("simulated");
const button = simulated.querySelector("button");
simulated.addEventListener("submit", () => (button.disabled = true));
addEventListener("pageshow", () => (button.disabled = false));
