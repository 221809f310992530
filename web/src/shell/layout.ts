import { computed, signal } from "@preact/signals";
import { stored } from "../kit/stored.ts";
import { drawerOpen } from "./route.ts";

/** The sidebar and the memory panel lie over the chat instead of beside it. shell.css has the same width. */
export const narrow = media("(width < 60rem)");
export const touch = media("(pointer: coarse)");

const sidebarDocked = stored("sidebar", true);

export const sidebarShown = computed(() => narrow.value ? drawerOpen.value : sidebarDocked.value);

export function showSidebar(shown: boolean) {
  (narrow.value ? drawerOpen : sidebarDocked).value = shown;
}

function media(query: string) {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => matches.value = list.matches);
  return matches;
}
