import { effect } from "@preact/signals";
import type { MenuEntry } from "../kit/Menu.tsx";
import { stored } from "../kit/stored.ts";

const theme = stored("theme", "system");
const textSize = stored("text-size", "medium");

effect(() => {
  Object.assign(document.documentElement.dataset, { theme: theme.value, textSize: textSize.value });
});

export function appearanceChoices(): MenuEntry[] {
  const choices = (of: typeof theme, labels: Record<string, string>) =>
    Object.entries(labels).map(([value, label]) => ({
      label,
      checked: of.value === value,
      run: () => of.value = value,
    }));
  return [
    ...choices(theme, { system: "As the system", light: "Light", dark: "Dark" }),
    "-",
    ...choices(textSize, { small: "Small text", medium: "Medium text", large: "Large text" }),
  ];
}
