// Light or dark. The page follows the system, unless the user has asked for the opposite.

import { preferences } from "./preferences.js";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemDark.matches ? "dark" : "light");

function applyTheme() {
  document.documentElement.dataset.theme = preferences.get("theme") ?? systemTheme();
  dispatchEvent(new Event("resize")); // canvases paint again
}

export function switchTheme() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  preferences.set("theme", theme === systemTheme() ? null : theme);
  applyTheme();
}

systemDark.addEventListener("change", applyTheme);
applyTheme();
