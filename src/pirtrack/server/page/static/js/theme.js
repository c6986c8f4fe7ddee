// Light or dark. The page follows the system, unless the user has asked for the opposite.

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemDark.matches ? "dark" : "light");

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.theme ?? systemTheme();
  dispatchEvent(new Event("resize")); // canvases paint again
}

export function switchTheme() {
  localStorage.theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (localStorage.theme === systemTheme()) localStorage.removeItem("theme");
  applyTheme();
}

systemDark.addEventListener("change", applyTheme);
applyTheme();
