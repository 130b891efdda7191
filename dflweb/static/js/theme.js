// Not a module, so that it runs before the first paint and no page flashes in the other theme.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
