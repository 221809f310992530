import { useSignal } from "@preact/signals";
import { api, got, named } from "../api/client.ts";
import type { Chat, Schema } from "../api/types.ts";
import { useRead } from "../api/useRead.ts";
import { pickAndImport } from "../files/importing.tsx";
import { Button } from "../kit/Button.tsx";
import { edit } from "../kit/editing.tsx";
import { Checkbox, TextField } from "../kit/Field.tsx";
import { saveJson } from "../kit/files.ts";
import type { MenuEntry } from "../kit/Menu.tsx";
import { attempt } from "../kit/toasts.tsx";
import { Empty, Heading, Loaded } from "../kit/views.tsx";
import { count } from "../kit/wording.ts";
import { Book, readBook } from "./Book.tsx";
import { chooseCast } from "./castChoice.tsx";
import { deletion, Row } from "./Row.tsx";
import { useOpenChat } from "./useOpenChat.ts";

type Summary = Schema["LorebookSummary"];

export function Lorebooks() {
  const opened = useSignal<string | null>(null);
  const read = useRead("library", () => got(api.GET("/api/lorebooks")));
  const chat = useOpenChat();
  if (opened.value) return <Book name={opened.value} back={() => opened.value = null} />;

  const create = () =>
    edit({
      title: "New lorebook",
      submit: "Make it",
      values: { name: "", attached: chat !== undefined },
      Body: ({ text, flag }) => (
        <>
          <TextField label="Name" required autofocus {...text("name")} />
          {chat && <Checkbox label="Attach it to this chat" {...flag("attached")} />}
        </>
      ),
      save: async ({ name, attached }) => {
        const book = await got(api.POST("/api/lorebooks", { body: { name } }));
        if (attached) {
          await api.PUT("/api/lorebooks/attachment", { body: { name: book.name, chat_id: chat?.id } });
        }
        opened.value = book.name;
      },
    });

  return (
    <div class="view">
      <Heading
        title="Lorebooks"
        about="Facts that people wrote. The model gets an entry when the chat mentions one of its keys."
      >
        <Button small onClick={pickAndImport}>Import…</Button>
        <Button small icon="plus" onClick={() => attempt(create)}>New lorebook</Button>
      </Heading>
      <Loaded read={read}>
        {(books) =>
          !books.length
            ? <Empty icon="book">Import a lorebook or a card that has one, or write your own.</Empty>
            : (
              <ul class="bare things">
                {books.map((book) => (
                  <Row
                    key={book.name}
                    name={book.name}
                    about={about(book)}
                    open={() => opened.value = book.name}
                    entries={() => entries(book, chat)}
                  />
                ))}
              </ul>
            )}
      </Loaded>
    </div>
  );
}

function about({ entries, attachments: { everything, characters, chat_ids } }: Summary): string {
  const users = [everything && "all chats", ...characters, chat_ids.length && count(chat_ids.length, "chat")]
    .filter(Boolean);
  return `${count(entries, "entry", "entries")} · ${
    users.length ? `attached to ${users.join(", ")}` : "not attached, so not used"
  }`;
}

function entries(
  { name, attachments: { everything, characters, chat_ids } }: Summary,
  chat?: Chat,
): MenuEntry[] {
  const attach = (to: Partial<Schema["Attachment"]>) =>
    api.PUT("/api/lorebooks/attachment", { body: { ...to, name } });
  const here = chat !== undefined && chat_ids.includes(chat.id);
  return [
    chat !== undefined && {
      label: here ? "Detach from this chat" : "Attach to this chat",
      icon: "book",
      run: () => attach({ chat_id: chat.id, attached: !here }),
    },
    {
      label: everything ? "Detach from all chats" : "Attach to all chats",
      icon: "copy",
      run: () => attach({ everything: true, attached: !everything }),
    },
    {
      label: "Attach to characters…",
      icon: "person",
      run: () =>
        chooseCast(
          `Who has ${name}?`,
          characters,
          [chat?.character],
          (character, attached) => attach({ character, attached }),
        ),
    },
    "-",
    { label: "Export", icon: "download", run: async () => saveJson(name, (await readBook(name)).data) },
    deletion(
      name,
      "It is detached everywhere, and gone for good.",
      () => api.DELETE("/api/lorebooks/book", named(name)),
    ),
  ];
}
