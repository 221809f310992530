import { computed, effect, signal } from "@preact/signals";
import { stored } from "../kit/stored.ts";
import { chatId, drawerOpen, memoryTab } from "./route.ts";

/** The memory panel lies over the chat instead of beside it. The style sheets have the same width. */
export const narrow = media("(width < 60rem)");
export const touch = media("(pointer: coarse)");

const sidebarDocked = stored("sidebar", true);

const roomForBoth = media("(width >= 78rem)");

const sidebarIsDrawer = computed(() =>
  narrow.value || Boolean(chatId.value && memoryTab.value && !roomForBoth.value)
);
export const sidebarShown = computed(() => sidebarIsDrawer.value ? drawerOpen.value : sidebarDocked.value);

effect(() => {
  if (!sidebarIsDrawer.value) drawerOpen.value = false;
});

export function showSidebar(shown: boolean) {
  (sidebarIsDrawer.value ? drawerOpen : sidebarDocked).value = shown;
}

function media(query: string) {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => matches.value = list.matches);
  return matches;
}
