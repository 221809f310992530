import type { Chat } from "../api/types.ts";
import { changeChat } from "../chat/actions.ts";
import { IconButton } from "../kit/Button.tsx";
import { attempt } from "../kit/toasts.tsx";

export function MemorySwitch({ chat }: { chat: Chat }) {
  const toggle = () => changeChat(chat.id, { memory_enabled: !chat.memory_enabled });
  return (
    <IconButton
      icon="memory"
      label="Memory"
      aria-pressed={chat.memory_enabled}
      onClick={() => attempt(toggle)}
    />
  );
}
