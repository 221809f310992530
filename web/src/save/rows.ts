import { api, got } from "../api/client.ts";
import { transport } from "../api/transport.ts";
import type { Schema } from "../api/types.ts";
import { readChat } from "../chat/actions.ts";
import { openChat } from "../shell/route.ts";
import { jumpTo } from "../transcript/jumps.ts";
import type { LocalLibrary } from "./LocalLibrary.ts";
import { conversationOf, excerpt, type Summary, summaryOf } from "./records.ts";
import { localLibrary, privateLibrary } from "./switching.ts";

const BEFORE_A_MATCH = 30;

/** What the sidebar shows of a chat. `message_id` is the message that a search found. */
export type Row =
  & Pick<Schema["ListedChat"], "id" | "title" | "character" | "preview" | "updated_at" | "message_id">
  & {
    /** In place of `message_id` in Local mode, where a message may get a new id when its chat is opened. */
    message_index?: number;
  };

export function listRows(q: string, offset: number, limit: number): Promise<Row[]> {
  const local = localLibrary.peek();
  if (local) return localRows(local, q.toLowerCase(), offset + limit).then((rows) => rows.slice(offset));
  if (privateLibrary.peek()) return Promise.resolve([]);
  return got(api.GET("/api/chats", { params: { query: { q, offset, limit } } }));
}

export async function openRow({ id, message_id, message_index }: Row) {
  if (message_index !== undefined) {
    await readChat(id); // It brings the chat into the library, which settles its ids.
    message_id = localLibrary.peek()?.familyWith(id)?.messages(id)[message_index]?.id ?? null;
  }
  openChat(id);
  if (message_id !== null) jumpTo(message_id);
}

export function emptyListText(): string {
  return {
    none: "Incognito keeps no list of chats.",
    local: "The chats in this browser will be here.",
    server: "Your chats will be here.",
  }[transport.value.saveMode];
}

async function localRows(library: LocalLibrary, wanted: string, most: number): Promise<Row[]> {
  const unsaved = library.unsavedFamilies();
  const summaries = [
    ...(await library.store.rows()).filter((row) => !unsaved.some(({ id }) => id === row.family)),
    ...unsaved.flatMap((family) =>
      family.chatIds.map((id) => summaryOf(conversationOf(family, id), family, id))
    ),
  ].sort((one, other) => other.updated_at.localeCompare(one.updated_at));
  const rows: Row[] = [];
  for (const summary of summaries) {
    if (rows.length === most) break;
    const match = await matchIn(library, summary, wanted);
    if (match) rows.push({ ...summary, id: summary.chat_id, message_id: null, ...match });
  }
  return rows;
}

/** As on the server: the words as they are, in any case, in the title, the character's name or a message. */
async function matchIn(
  { store }: LocalLibrary,
  summary: Summary,
  wanted: string,
): Promise<Partial<Row> | undefined> {
  const at = (text: string) => text.toLowerCase().indexOf(wanted);
  if (at(summary.title) >= 0 || at(summary.character) >= 0) return {};
  const messages = (await store.conversation(summary))?.messages ?? [];
  const message_index = messages.findLastIndex(({ content }) => at(content) >= 0);
  const text = messages[message_index]?.content;
  if (text) return { message_index, preview: excerpt(text, Math.max(at(text) - BEFORE_A_MATCH, 0)) };
}
