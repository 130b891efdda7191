// Fetches the page again and replaces the parts marked data-refresh, keeping focus and ticks.

let latest = 0;

export async function refresh() {
  const mine = ++latest;
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok || response.redirected) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (mine !== latest) return;
  const focused = document.activeElement?.id;
  const ticked = [...document.querySelectorAll("[data-refresh] :checked")].map((box) => box.id);
  for (const part of document.querySelectorAll("[data-refresh]")) {
    const replacement = fresh.getElementById(part.id);
    if (replacement && words(replacement) !== (part.shown ?? words(part))) {
      replacement.shown = words(replacement);
      part.replaceWith(replacement);
    }
  }
  for (const box of ticked.map((id) => document.getElementById(id))) {
    if (box && !box.disabled) box.checked = true;
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// Not the markup, in which the CSRF token differs each time.
function words(part) {
  return part.textContent.replace(/\s+/g, " ");
}
