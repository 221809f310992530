import { useSignal } from "@preact/signals";
import { api, got } from "../api/client.ts";
import type { Chat, Schema } from "../api/types.ts";
import { useRead } from "../api/useRead.ts";
import { pickAndImport } from "../files/importing.tsx";
import { Button } from "../kit/Button.tsx";
import { edit, listed } from "../kit/editing.tsx";
import { Checkbox, TextArea, TextField } from "../kit/Field.tsx";
import { Pager, SearchBox, usePaging } from "../kit/lists.tsx";
import type { MenuEntry } from "../kit/Menu.tsx";
import { attempt } from "../kit/toasts.tsx";
import { Empty, Heading, Loaded } from "../kit/views.tsx";
import { count } from "../kit/wording.ts";
import { chooseCast } from "./castChoice.tsx";
import { deletion, named, Row, saveJson, useOpenChat } from "./Row.tsx";

type Summary = Schema["LorebookSummary"];
type Entry = Schema["LorebookEntryView"];

const PAGE = 50;

const readBook = (name: string) => got(api.GET("/api/lorebooks/book", named(name)));

export function Lorebooks() {
  const opened = useSignal<string | null>(null);
  const read = useRead("library", () => got(api.GET("/api/lorebooks")));
  const chat = useOpenChat();
  if (opened.value) return <Book name={opened.value} back={() => opened.value = null} />;
  return (
    <div class="view">
      <Heading
        title="Lorebooks"
        about="Facts that people wrote. The model gets an entry when the chat mentions one of its keys."
      >
        <Button small onClick={() => attempt(pickAndImport)}>Import…</Button>
      </Heading>
      <Loaded read={read}>
        {(books) =>
          !books.length
            ? <Empty icon="book">Import a lorebook, or a card that has one.</Empty>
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

function Book({ name, back }: { name: string; back: () => void }) {
  const read = useRead("library", () => readBook(name));
  const words = useSignal("");
  const page = useSignal(0);
  const wanted = words.value.trim().toLowerCase();
  const offset = usePaging(page, [wanted]);
  const found = [...read.data?.entries.entries() ?? []]
    .filter(([, { title, keys, text }]) =>
      [title, ...keys, text].some((part) => part.toLowerCase().includes(wanted))
    );
  return (
    <div class="view">
      <Button small kind="quiet" class="back" icon="left" onClick={back}>All lorebooks</Button>
      <Heading title={name} />
      <SearchBox label="Find an entry" words={words} />
      <Loaded read={read}>
        {() => (
          <ul class="bare things">
            {found.slice(offset, offset + PAGE).map(([index, entry]) => (
              <li key={index}>
                <button type="button" class="item" onClick={() => editEntry(name, index, entry)}>
                  <span class="grow">
                    <span class="item-title">
                      {entry.title || entry.keys.join(", ") || "Untitled"}
                      {entry.enabled && entry.constant && <span class="badge accent">Always sent</span>}
                      {!entry.enabled && <span class="badge warn">Never sent</span>}
                    </span>
                    <span class="item-about" dir="auto">{entry.text}</span>
                  </span>
                </button>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <Pager offset={page} size={PAGE} total={found.length} />
    </div>
  );
}

function editEntry(name: string, index: number, entry: Entry) {
  return edit({
    title: "Edit the entry",
    values: { ...entry, keys: entry.keys.join(", ") },
    Body: ({ text, flag }) => (
      <>
        <TextField label="Title" {...text("title")} />
        <TextField label="Keys" hint="The words that call it up, with commas between." {...text("keys")} />
        <TextArea label="Text" {...text("text")} />
        <Checkbox label="Enabled" {...flag("enabled")} />
        <Checkbox label="Always sent, whatever is mentioned" {...flag("constant")} />
      </>
    ),
    save: (_, changed) =>
      api.PATCH("/api/lorebooks/entry", { body: { ...changed, name, index, keys: listed(changed.keys) } }),
  });
}
