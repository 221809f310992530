import type { Chat } from "../../api/types.ts";
import { kept } from "../../chat/kept.ts";
import { Button, IconButton } from "../../kit/Button.tsx";
import { Pager, SearchBox, usePaging, useTyped } from "../../kit/lists.tsx";
import { Empty, Heading, Loaded } from "../../kit/views.tsx";
import { jumpTo } from "../../transcript/jumps.ts";
import { useMemory } from "../useMemory.ts";
import { openMemoryEditor } from "./MemoryEditor.tsx";
import { findRecaps, Marks, type Row } from "./rows.tsx";
import { SceneCard } from "./SceneCard.tsx";

const PAGE = 40;

export function ScenesTab({ chat }: { chat: Chat }) {
  const [words, page] = [kept(chat.id, "scene words", ""), kept(chat.id, "scene page", 0)];
  const q = useTyped(words);
  const offset = usePaging(page, [q]);
  const found = useMemory(chat.id, () => findRecaps(chat.id, "scene", { q, offset, limit: PAGE }), [
    q,
    offset,
  ]);
  return (
    <div class="view">
      <Heading title="Scenes" about="Each has a recap. Choose one to go there.">
        <Button small kind="quiet" icon="edit" onClick={() => openMemoryEditor(chat.id)}>Edit many</Button>
      </Heading>
      <SearchBox label="Find a scene" words={words} />
      <Loaded read={found}>
        {({ rows, total }) => (
          <>
            {!total && (
              <Empty icon="scene">
                {q ? "No scene's recap has those words." : "The first message begins the first scene."}
              </Empty>
            )}
            <ol class="bare scenes">
              {rows.map((row) => <Scene key={row.first_id} chatId={chat.id} row={row} />)}
            </ol>
            <Pager offset={page} size={PAGE} total={total} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Scene({ chatId, row }: { chatId: string; row: Row }) {
  const open = kept(chatId, `scene ${row.first_id}`, false);
  const title = row.title || "Untitled";
  return (
    <li>
      <div class="scene-row">
        <button type="button" class="item" onClick={() => jumpTo(row.first_id)}>
          <span class="scene-number">{row.number}</span>
          <span class="grow">
            <span class="item-title">
              {title}
              <Marks row={row} />
            </span>
            {!open.value && (
              <span class="item-about" dir="auto">{row.lines.map((line) => line.text).join(" ")}</span>
            )}
          </span>
        </button>
        <IconButton
          small
          icon={open.value ? "up" : "down"}
          label={`Recap of ${title}`}
          aria-expanded={open.value}
          onClick={() => open.value = !open.value}
        />
      </div>
      {open.value && (
        <SceneCard chatId={chatId} scene={{ ...row, closed: !row.marks.includes("open") }} place="list" />
      )}
    </li>
  );
}
