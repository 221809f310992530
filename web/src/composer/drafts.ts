import { effect, type Signal, signal } from "@preact/signals";
import { on } from "../api/socket.ts";
import { replies } from "../chat/replies.ts";
import { chatId as openChatId } from "../shell/route.ts";

const drafts = new Map<string, Signal<string>>();
const pictures = new Map<string, Signal<string[]>>();

/** What is typed in a chat and not yet sent. It lasts as long as the tab, and is stored nowhere. */
export function draftOf(chatId: string): Signal<string> {
  if (!drafts.has(chatId)) drafts.set(chatId, signal(""));
  return drafts.get(chatId)!;
}

/** The pictures that go with the draft. */
export function picturesOf(chatId: string): Signal<string[]> {
  if (!pictures.has(chatId)) pictures.set(chatId, signal([]));
  return pictures.get(chatId)!;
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
