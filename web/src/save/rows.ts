import { api, got } from "../api/client.ts";
import type { Schema } from "../api/types.ts";
import { chatEntries } from "../chat/actions.ts";
import type { MenuEntry } from "../kit/Menu.tsx";
import { openChat } from "../shell/route.ts";
import { jumpTo } from "../transcript/jumps.ts";

/** What the sidebar shows of a chat. `message_id` is the message that a search found. */
export type Row = Pick<
  Schema["ListedChat"],
  "id" | "title" | "character" | "preview" | "updated_at" | "message_id"
>;

export function listRows(q: string, offset: number, limit: number): Promise<Row[]> {
  return got(api.GET("/api/chats", { params: { query: { q, offset, limit } } }));
}

export function openRow(row: Row) {
  openChat(row.id);
  if (row.message_id !== null) jumpTo(row.message_id);
}

export function rowEntries(row: Row): MenuEntry[] {
  return chatEntries(row);
}

export function emptyListText(): string {
  return "Your chats will be here.";
}
