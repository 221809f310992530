import { batch, effect, signal } from "@preact/signals";
import { transport } from "../api/transport.ts";
import { toast } from "../kit/toasts.tsx";

const ADDRESS = /^#\/chat\/([\w-]+)(?:\?memory=([\w-]+))?$/;

/** The open chat; null on the first page. */
export const chatId = signal<string | null>(null);
/** The open tab of the memory panel; null while the panel is closed. */
export const memoryTab = signal<string | null>(null);
/** Whether the sidebar lies over the chat, on a narrow screen. */
export const drawerOpen = signal(false);

export function openChat(id: string | null) {
  batch(() => {
    chatId.value = id;
    drawerOpen.value = false;
  });
}

/** Undefined for a private chat, which must leave nothing in the browser's history. */
export function addressOf(id: string): string | undefined {
  return transport.value.saveMode === "server" ? `#/chat/${id}` : undefined;
}

export function followAddress() {
  readAddress();
  addEventListener("popstate", readAddress);
  effect(() => {
    const chat = (chatId.value && addressOf(chatId.value)) ?? "";
    const address = chat && memoryTab.value ? `${chat}?memory=${memoryTab.value}` : chat;
    if (address === location.hash) return;
    const sameChat = chat === location.hash.split("?")[0];
    history[sameChat ? "replaceState" : "pushState"](null, "", address || location.pathname);
  });
}

function readAddress() {
  const [, id = null, tab = null] = ADDRESS.exec(location.hash) ?? [];
  if (transport.value.saveMode !== "server") {
    if (id) toast("That link leads to a chat on the server. Switch to Saved to Server to open it.");
    return;
  }
  batch(() => {
    openChat(id);
    memoryTab.value = tab;
  });
}
