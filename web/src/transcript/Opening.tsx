import type { Chat } from "../api/types.ts";
import { Portrait } from "../chat/Portrait.tsx";
import { titleOf } from "../chat/titles.ts";
import { openChat } from "../shell/route.ts";

const NAMES = new Intl.ListFormat("en");

/** The title page, above a chat's first message. */
export function Opening({ chat }: { chat: Chat }) {
  const others = chat.group?.members ?? [chat.character];
  return (
    <div class="opening">
      <Portrait name={chat.character || chat.title} />
      <h2>{titleOf(chat)}</h2>
      <p class="soft">{NAMES.format([...others, chat.user].filter(Boolean))}</p>
      {chat.parent_id && (
        <button type="button" class="small" onClick={() => openChat(chat.parent_id)}>
          Open the chat that this {chat.kind} came from
        </button>
      )}
    </div>
  );
}
