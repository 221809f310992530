import { useEffect, useRef } from "preact/hooks";
import { api, ofChat } from "../api/client.ts";
import type { Chat } from "../api/types.ts";

const LONG_CHAT = 1000;

/** A long chat's first prompt builds its search index. Asking for one as typing starts hides that wait. */
export function useWarmUp(chat: Chat, typing: boolean) {
  const warmed = useRef<string | null>(null);
  useEffect(() => {
    if (!typing || chat.message_count < LONG_CHAT || warmed.current === chat.id) return;
    warmed.current = chat.id;
    // If it fails, so does the turn, and that says why.
    api.GET("/api/chats/{chat_id}/next-prompt", { params: ofChat(chat.id) }).catch(() => {});
  }, [chat.id, typing]);
}
