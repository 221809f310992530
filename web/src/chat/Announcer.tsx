import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { on } from "../api/socket.ts";

/** Gives a screen reader each reply once, whole, in place of a stream of fragments. */
export function Announcer({ chatId }: { chatId: string }) {
  const said = useSignal("");
  useEffect(() =>
    on("reply_ended", ({ conversation_id, text }) => {
      if (conversation_id === chatId) said.value = text;
    }), [chatId]);
  return <div class="unseen" aria-live="polite">{said}</div>;
}
