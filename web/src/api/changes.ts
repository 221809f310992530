import { type Signal, signal } from "@preact/signals";
import { on } from "./socket.ts";

/** What a reader shows: one chat, any of them, or something of the library's that no chat changes. */
export type Scope = { chat: string } | "chats" | "library";

const watchers = new Set<{ scope: Scope; stale: () => void }>();

/** Calls `stale` whenever the scope may have changed, until the function that it returns is called. */
export function watch(scope: Scope, stale: () => void): () => void {
  const watcher = { scope, stale };
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

export function anythingChanged() {
  for (const { stale } of [...watchers]) stale();
}

export function chatsChanged(ids: string[]) {
  for (const { scope, stale } of [...watchers]) {
    if (scope === "chats" || (scope !== "library" && ids.includes(scope.chat))) stale();
  }
}

/** Runs `work` one at a time. However many calls come meanwhile, it then runs once more. */
export function coalesced(work: () => Promise<void>): () => void {
  let running = false;
  let asked = false;
  return async () => {
    asked = true;
    if (running) return;
    running = true;
    try {
      while (asked) {
        asked = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

/** Something of the library's that many parts show. It is undefined until the socket's first connection. */
export function liveSignal<T>(read: () => Promise<T>): Signal<T | undefined> {
  const value = signal<T>();
  watch(
    "library",
    coalesced(async () => {
      const fresh = await read().catch(() => value.peek()); // The next connection makes a failure good.
      if (JSON.stringify(fresh) !== JSON.stringify(value.peek())) value.value = fresh;
    }),
  );
  return value;
}

on("changed", (notice) => chatsChanged(notice.conversation_ids));
on("ready", anythingChanged);
// The server announces chats only, and another tab may have changed a connection or a card.
document.addEventListener("visibilitychange", () => document.hidden || anythingChanged());
