import { useEffect, useRef } from "preact/hooks";
import { chatsChanged } from "../api/changes.ts";
import type { Chat } from "../api/types.ts";
import { replies } from "./replies.ts";

const LOOK_AGAIN = 2000;

/** Whether a reply is being written in the chat, by this server or by another one. */
export function useReplying(chat: Chat): boolean {
  const here = replies.value[chat.id] !== undefined;
  // What was read during a reply of this server's is out of date the moment that it ends.
  const readDuringReply = useRef<Chat | null>(null);
  if (here) readDuringReply.current = chat;
  const elsewhere = chat.replying && readDuringReply.current !== chat;
  useEffect(() => {
    if (!elsewhere) return;
    // A server that dies announces nothing: its claim on the chat just runs out.
    const looking = setInterval(() => chatsChanged([chat.id]), LOOK_AGAIN);
    return () => clearInterval(looking);
  }, [elsewhere]);
  return here || elsewhere;
}
