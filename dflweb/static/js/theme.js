// Not a module, so that it runs before the first paint and no page flashes in the other theme.
{
  const theme = (document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "");
  const dark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.classList.toggle("dark-mode", dark); // For the API reference.
}
