import type { ComponentChildren } from "preact";
import { api, got, ofChat } from "../api/client.ts";
import type { Chat } from "../api/types.ts";
import { useRead } from "../api/useRead.ts";
import { saveFile } from "../kit/files.ts";
import { Menu, type MenuEntry, type MenuItem } from "../kit/Menu.tsx";
import { confirm } from "../kit/questions.tsx";
import { attempt } from "../kit/toasts.tsx";
import { chatId } from "../shell/route.ts";

interface Props {
  name: string;
  about?: string;
  badge?: string | false;
  picture?: ComponentChildren;
  open: () => unknown;
  entries: () => MenuEntry[];
}

/** One thing in a list of the library's: a connection, a character, a lorebook. */
export function Row({ name, about, badge, picture, open, entries }: Props) {
  return (
    <li class="row">
      <button type="button" class="item" onClick={() => attempt(open)}>
        {picture}
        <span class="grow">
          <span class="item-title">{name}{badge && <span class="badge accent">{badge}</span>}</span>
          {about && <span class="item-about" dir="auto">{about}</span>}
        </span>
      </button>
      <Menu small label={`Actions for ${name}`} items={entries} />
    </li>
  );
}

export function deletion(name: string, body: string, remove: () => unknown): MenuItem {
  const asked = () => confirm({ title: `Delete ${name}?`, body, action: "Delete", danger: true });
  return { label: "Delete…", icon: "trash", danger: true, run: async () => await asked() && remove() };
}

export const named = (name: string) => ({ params: { query: { name } } });

export function saveJson(name: string, value: unknown) {
  saveFile(`${name}.json`, new Blob([JSON.stringify(value, null, 2)], { type: "application/json" }));
}

/** The chat behind the settings, if one is open. */
export function useOpenChat(): Chat | undefined {
  const id = chatId.value;
  const read = async () =>
    id ? await got(api.GET("/api/chats/{chat_id}", { params: ofChat(id) })) : undefined;
  return useRead("library", read, [id]).data;
}
