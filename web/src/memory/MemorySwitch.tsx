import { useEffect } from "preact/hooks";
import { api, got, ofChat } from "../api/client.ts";
import type { Chat, Schema } from "../api/types.ts";
import { changeChat } from "../chat/actions.ts";
import { Button } from "../kit/Button.tsx";
import { attempt, toast } from "../kit/toasts.tsx";
import { memoryTab } from "../shell/route.ts";
import { scrollToEnd } from "../transcript/jumps.ts";
import { estimate, readQueue } from "./queue.ts";
import { useMemory } from "./useMemory.ts";

const NOTICE_MILLISECONDS = 2000;

export async function toggleMemory(chat: Chat) {
  const [{ memory_enabled }, { global_mode }] = await Promise.all([
    changeChat(chat.id, { memory_enabled: !chat.memory_enabled }),
    got(api.GET("/api/memory-switch")),
  ]);
  const notice = `Memory is now ${memory_enabled ? "enabled" : "disabled"} for ${
    global_mode ? "every chat, since global mode is on" : "this chat"
  }`;
  toast(notice, { milliseconds: NOTICE_MILLISECONDS });
  scrollToEnd();
}

export function MemorySwitch({ chat }: { chat: Chat }) {
  return (
    <>
      {chat.memory_enabled && <QueueAlert chatId={chat.id} />}
      <Button
        kind="quiet"
        class="memory-switch"
        icon="memory"
        title={chat.memory_enabled ? "Memory is on. Switch it off" : "Memory is off. Switch it on"}
        aria-pressed={chat.memory_enabled}
        onClick={() => attempt(() => toggleMemory(chat))}
      >
        <span class="wide-only">Memory</span>
      </Button>
    </>
  );
}

/** There only while the queue needs a person, so that a shut panel hides nothing that matters. */
function QueueAlert({ chatId }: { chatId: string }) {
  const params = ofChat(chatId);
  const trouble =
    useMemory(chatId, () => got(api.GET("/api/chats/{chat_id}/queue/trouble", { params }))).data;
  const open = () => memoryTab.value = "queue";
  const asking = trouble?.hold === "needs approval";
  useEffect(() => {
    if (!asking || memoryTab.peek() === "queue") return;
    let here = true;
    attempt(async () => {
      const cost = estimate(await readQueue(chatId, 1));
      if (here) {
        toast(`Writing this chat's memory takes ${cost}.`, { action: { label: "Review", run: open } });
      }
    });
    return () => void (here = false);
  }, [asking]);
  const need = trouble && needOf(trouble);
  return need
    ? (
      <Button kind="quiet" class="queue-alert" icon="alert" title={need} onClick={open}>
        <span class="wide-only">{need}</span>
      </Button>
    )
    : null;
}

function needOf({ hold, failed }: Schema["Trouble"]): string | undefined {
  if (hold === "needs approval") return "Needs your go-ahead";
  if (hold === "spending cap") return "Spending cap reached";
  if (hold === "refused" || failed) return "Recaps failed";
}
