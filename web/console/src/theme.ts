import { createContext } from "preact";
import { useState } from "preact/hooks";

import { useChanging } from "./hooks.js";

export type Theme = "light" | "dark";

/** For canvases, which CSS does not repaint. */
export const CurrentTheme = createContext<Theme>("light");

const slot = "weir console theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** The system's theme, unless the other was chosen. Gives it, and the way to switch. */
export function useTheme(): [Theme, () => void] {
  const system = useChanging<Theme>(prefersDark, "change", () => (prefersDark.matches ? "dark" : "light"));
  const [chosen, setChosen] = useState(() => localStorage.getItem(slot) as Theme | null);
  const theme = chosen ?? system;
  document.documentElement.dataset.theme = theme;

  const toggle = (): void => {
    const next = theme === "dark" ? "light" : "dark";
    if (next === system) localStorage.removeItem(slot);
    else localStorage.setItem(slot, next);
    setChosen(next === system ? null : next);
  };
  return [theme, toggle];
}
