import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api, got, ofChat, READ_ONLY } from "../api/client.ts";
import type { Schema } from "../api/types.ts";
import { toast } from "../kit/toasts.tsx";
import { openChat } from "../shell/route.ts";

interface Completion {
  line: string;
  label: string;
  help?: string;
}

let known: Schema["CommandView"][] | undefined;

/** A doubled slash starts a message that begins with one. */
export function isCommand(text: string): boolean {
  return /^\/(?!\/)/.test(text);
}

/** Returns what is too long for a toast. */
export async function runCommand(chatId: string, line: string): Promise<string> {
  const { value, notice, chat_id } = await got(
    api.POST("/api/chats/{chat_id}/commands", { params: ofChat(chatId), body: { line } }),
  );
  if (chat_id) openChat(chat_id);
  if (notice) toast(notice);
  return notice && !value.includes("\n") ? "" : value;
}

/** What the text may become. Until the answer comes, those of the last one that still fit. */
export function useCompletions(chatId: string, text: string): Completion[] {
  const found = useSignal({ text: "", completions: [] as Completion[] });
  const wanted = isCommand(text) && !text.includes("\n");
  useEffect(() => {
    let current = wanted;
    // Completion is a convenience: if it fails, running the command will say why.
    if (wanted) {
      complete(chatId, text).catch(() => []).then((completions) =>
        current && (found.value = { text, completions })
      );
    }
    return () => void (current = false);
  }, [text]);
  return wanted && text.startsWith(found.value.text)
    ? found.value.completions.filter(({ line }) => found.value.text === text || line.startsWith(text))
    : [];
}

async function complete(chatId: string, line: string): Promise<Completion[]> {
  known ??= await got(api.GET("/api/commands"));
  const lines = await got(
    api.POST("/api/chats/{chat_id}/completions", { params: ofChat(chatId), body: { line }, ...READ_ONLY }),
  );
  return lines.map((whole) => {
    const command = known!.find(({ name, aliases }) => [name, ...aliases].includes(whole.slice(1)));
    if (!command) return { line: whole, label: whole };
    const label = command.usage.replace(/^\S+/, whole);
    return { line: label === whole ? whole : `${whole} `, label, help: command.help };
  });
}
