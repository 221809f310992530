import { type Signal, useSignal } from "@preact/signals";
import { useRead } from "../api/useRead.ts";
import { chatEntries } from "../chat/actions.ts";
import { Portrait } from "../chat/Portrait.tsx";
import { titleOf } from "../chat/titles.ts";
import { Button } from "../kit/Button.tsx";
import { useTyped } from "../kit/lists.tsx";
import { Menu } from "../kit/Menu.tsx";
import { Notice } from "../kit/Notice.tsx";
import { attempt } from "../kit/toasts.tsx";
import { daysAgo } from "../kit/wording.ts";
import { emptyListText, listRows, openRow, type Row } from "../save/rows.ts";
import { addressOf, chatId } from "../shell/route.ts";

const PAGE = 50;

export function ChatList({ search }: { search: Signal<string> }) {
  const query = useTyped(search);
  const pages = useSignal(1);
  const { data: rows, error } = useRead("chats", () => readPages(query, pages.value), [query, pages.value]);
  const none = query ? "No chat has these words." : emptyListText();
  return (
    <div class="chat-list">
      {error && !rows && <Notice kind="error">{error}</Notice>}
      {rows?.length === 0 && <p class="empty small">{none}</p>}
      {[...Map.groupBy(rows ?? [], (row) => ageOf(row.updated_at))].map(([age, group]) => (
        <section key={age}>
          <h2 class="eyebrow">{age}</h2>
          <ul class="bare">{group.map((row) => <ChatRow key={row.id} row={row} />)}</ul>
        </section>
      ))}
      {rows?.length === PAGE * pages.value && (
        <Button kind="quiet" onClick={() => pages.value++}>Show more</Button>
      )}
    </div>
  );
}

function ChatRow({ row }: { row: Row }) {
  const address = addressOf(row.id);
  const Tag = address ? "a" as "button" : "button";
  function onClick(event: MouseEvent) {
    if (address && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    attempt(() => openRow(row));
  }
  return (
    <li class="chat-row">
      <Tag
        class="open"
        {...(address ? { href: address } : { type: "button" })}
        aria-current={chatId.value === row.id ? "page" : undefined}
        onClick={onClick}
      >
        <Portrait name={row.character || row.title} />
        <span class="grow">
          <span class="title clip">{titleOf(row)}</span>
          <span class="about clip">{row.preview.replaceAll("*", "") || "No messages yet"}</span>
        </span>
      </Tag>
      <Menu small label={`Actions for ${titleOf(row)}`} items={() => chatEntries(row)} />
    </li>
  );
}

async function readPages(search: string, pages: number): Promise<Row[]> {
  return (await Promise.all(Array.from({ length: pages }, (_, nth) => listRows(search, nth * PAGE, PAGE))))
    .flat();
}

function ageOf(moment: string): string {
  const days = daysAgo(moment);
  return days < 1 ? "Today" : days < 2 ? "Yesterday" : days < 8 ? "Last seven days" : "Earlier";
}
