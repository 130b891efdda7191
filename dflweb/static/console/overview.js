// All sites, asked for again every few seconds. A row is redrawn only when it changes.

import { api } from "../js/api.js";
import { badge, el, parts, readJson, set, show } from "../js/dom.js";
import { duration, plural } from "../js/format.js";
import { ARMING_LOOKS, INCIDENT_KINDS, STATUS_LOOKS, headcount, unresolvedCount } from "../js/states.js";

const REFRESH_MS = 2000;
const TIMEOUT_MS = 8000;

function remarks({ state: { alarm, health, status, now, time }, stale_dictionary: stale }) {
  const others = unresolvedCount(alarm) - 1;
  return [
    alarm.incident && `${INCIDENT_KINDS[alarm.incident.kind]}: ${alarm.incident.summary}`,
    others > 0 && `${others} more unresolved`,
    status === "offline" && `Last frame ${duration(now - time)} ago`,
    health.silent.length && `${plural(health.silent.length, "node")} silent`,
    health.shifted.length && `${plural(health.shifted.length, "node")} perhaps moved`,
    health.tamper && "Many links lost at once",
    stale && "The dictionary is stale",
  ].filter(Boolean).join(" · ");
}

function rowFacts(site) {
  const { status, alarm, count, simulated } = site.state;
  return { name: site.name, page: site.page, status, arming: alarm.state, count, simulated, remarks: remarks(site) };
}

const rowCells = (facts) => [
  el("div", { class: "row" }, el("a", { href: facts.page }, facts.name), facts.simulated && badge("info", "Simulated", "flask")),
  el("div", {}, badge(...STATUS_LOOKS[facts.status])),
  el("div", {}, badge(...ARMING_LOOKS[facts.arming])),
  el("div", { class: facts.count ? null : "muted" }, facts.count === null ? "Occupancy unknown" : headcount(facts.count)),
  el("div", { class: "muted small" }, facts.remarks || null),
];

function totals(sites) {
  const concerned = (concern) => sites.filter((site) => site.concern === concern).length;
  return [
    ["In alarm", concerned("alarm"), "danger"],
    ["Cannot see", concerned("blind"), "danger"],
    ["Need attention", concerned("attention"), "warn"],
    ["Armed", `${sites.filter((site) => site.state.alarm.state !== "disarmed").length} of ${sites.length}`, ""],
  ];
}

function watchSites(part) {
  const rows = new Map();
  let sites = readJson("overview-data").results;
  let matches = null; // The slugs that the search found; the totals cover all sites.

  function render() {
    show(part.totals, totals(sites), (all) => all.map(([label, count, tone]) =>
      el("div", { class: `stat ${count ? tone : ""}` }, el("b", {}, count), el("span", {}, label))));
    const listed = sites.filter((site) => matches?.has(site.slug) ?? true);
    listed.forEach((site, place) => {
      if (!rows.has(site.slug)) rows.set(site.slug, el("li"));
      const row = set(rows.get(site.slug), { class: `concern-${site.concern}` });
      show(row, rowFacts(site), rowCells);
      if (part.sites.children[place] !== row) part.sites.insertBefore(row, part.sites.children[place] ?? null);
    });
    while (part.sites.children.length > listed.length) part.sites.lastChild.remove();
    part.none.hidden = listed.length > 0;
  }

  async function refresh() {
    let failed = false;
    try {
      sites = (await api("/api/v1/overview/", { signal: AbortSignal.timeout(TIMEOUT_MS) })).results;
      render();
    } catch {
      failed = true;
    }
    part.card.classList.toggle("stale", failed);
    [part.totals.hidden, part.outdated.hidden] = [failed, !failed];
    setTimeout(refresh, REFRESH_MS);
  }

  part.search.addEventListener("input", async () => {
    const search = part.search.value;
    const found = search ? await api("/api/v1/overview/", { query: { search } }).catch(() => null) : null;
    if (search !== part.search.value) return;
    matches = found && new Set(found.results.map((site) => site.slug));
    render();
  });
  render();
  setTimeout(refresh, REFRESH_MS);
}

watchSites(parts(document.getElementById("overview")));
