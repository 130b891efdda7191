// Preselects the browser's time zone.

const zones = document.querySelector("form[data-blank] [name=time_zone]");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && [...zones.options].some(({ value }) => value === own)) zones.value = own;
