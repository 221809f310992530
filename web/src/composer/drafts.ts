import { effect, type Signal, signal } from "@preact/signals";
import { on } from "../api/socket.ts";
import { transport } from "../api/transport.ts";
import { replies } from "../chat/replies.ts";
import { chatId as openChatId } from "../shell/route.ts";

const drafts = new Map<string, Signal<string>>();
const pictures = new Map<string, Signal<string[]>>();

/** What is typed in a chat and not yet sent. It lasts as long as the tab, and is stored nowhere. */
export function draftOf(chatId: string): Signal<string> {
  return kept(drafts, chatId, "");
}

/** The pictures that go with the draft. */
export function picturesOf(chatId: string): Signal<string[]> {
  return kept(pictures, chatId, []);
}

/** A chat that was taken into Incognito has the id of its stored copy, which must not get its draft. */
function kept<T>(all: Map<string, Signal<T>>, chatId: string, empty: T): Signal<T> {
  const key = transport.peek().saveMode === "none" ? `incognito ${chatId}` : chatId;
  if (!all.has(key)) all.set(key, signal(empty));
  return all.get(key)!;
}

/** Has the model's words for the user flow into the draft, after whatever was typed there. */
export function draftFromTurn(chatId: string, turnId: string) {
  const draft = draftOf(chatId);
  const typed = draft.peek().trim();
  const show = (text: string) => draft.value = [typed, text].filter(Boolean).join(" ");
  const finish = () => undo.forEach((stop) => stop());
  const undo = [
    effect(() => {
      const reply = replies.value[chatId];
      if (reply?.turn_id === turnId) show(reply.words.value.text);
    }),
    on("error", ({ turn_id }) => turn_id === turnId && finish()),
    on("reply_ended", ({ turn_id, text }) => {
      if (turn_id !== turnId) return;
      finish();
      show(text);
    }),
  ];
}

addEventListener("beforeunload", (event) => {
  if (openChatId.value && draftOf(openChatId.value).value.trim()) event.preventDefault();
});
