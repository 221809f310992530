import type { Chat } from "../api/types.ts";
import { runCommand } from "../composer/commands.ts";
import { Button } from "../kit/Button.tsx";
import { attempt } from "../kit/toasts.tsx";
import { QueueAlert } from "./queue/QueueAlert.tsx";

export function toggleMemory(chat: Chat) {
  return runCommand(chat.id, `/toggle_memory ${!chat.memory_enabled}`);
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
