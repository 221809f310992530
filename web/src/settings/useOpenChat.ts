import type { Chat } from "../api/types.ts";
import { useRead } from "../api/useRead.ts";
import { readChat } from "../chat/actions.ts";
import { chatId } from "../shell/route.ts";

/** The chat behind the settings, if one is open. */
export function useOpenChat(): Chat | undefined {
  const id = chatId.value;
  return useRead("library", async () => id ? await readChat(id) : undefined, [id]).data;
}
