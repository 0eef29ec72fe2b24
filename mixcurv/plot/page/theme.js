// The colours of the page and of the nodes, in light and in dark mode.
import { content } from "./content.js";

export const darkMode = matchMedia("(prefers-color-scheme: dark)");
export const theme = {};

export const channels = hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));

// On a dark page, a category that is nearly black trades its lightness for the opposite.
function legible(color) {
  const lightness = 0.3 * color[0] + 0.59 * color[1] + 0.11 * color[2];
  if (!darkMode.matches || content.scale || lightness > 60) return color;
  return color.map(value => Math.min(255, value + 255 - 2 * lightness | 0));
}

export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  for (const name of ["page", "paper", "ink", "muted", "line", "accent", "link"]) {
    theme[name] = style.getPropertyValue(`--${name}`).trim();
  }
  theme.palette = content.palette.map(legible);
}
