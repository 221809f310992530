import { api, got, ofChat } from "../../api/client.ts";
import type { Schema } from "../../api/types.ts";
import { useRead } from "../../api/useRead.ts";
import { titleOf } from "../../chat/titles.ts";
import { Dialog, showDialog } from "../../kit/Dialog.tsx";
import type { MenuEntry } from "../../kit/Menu.tsx";
import { Loaded } from "../../kit/views.tsx";
import { count } from "../../kit/wording.ts";
import { Recap } from "../recaps/Recap.ts";

type Checkpoint = Schema["ChatSummary"];

/** Only on request, since the lore of a long chat takes a while to read. */
export function checkpointEntry(checkpoint: Checkpoint): MenuEntry {
  return {
    label: "What it remembers…",
    icon: "flag",
    run: () => showDialog((close) => <State checkpoint={checkpoint} close={() => close()} />),
  };
}

function State({ checkpoint: { id, title }, close }: { checkpoint: Checkpoint; close: () => void }) {
  const state = useRead({ chat: id }, () => stateOf(id));
  return (
    <Dialog title={titleOf({ title })} onClose={close}>
      <Loaded read={state}>
        {(lines) => <ul class="bare stack">{lines.map((line) => <li key={line}>{line}</li>)}</ul>}
      </Loaded>
    </Dialog>
  );
}

async function stateOf(chatId: string): Promise<string[]> {
  const params = { ...ofChat(chatId), query: { limit: 1 } };
  const [{ scenes }, { versions: [newest] }, { total }] = await Promise.all([
    got(api.GET("/api/chats/{chat_id}/recaps", { params })),
    new Recap(chatId, "running").versions(1),
    got(api.GET("/api/chats/{chat_id}/lore", { params })),
  ]);
  const scene = scenes.at(-1);
  return [
    `Last scene: ${scene ? scene.title || "untitled" : "none"}${
      scene?.closed === false ? ", still open" : ""
    }`,
    `Story so far: ${newest ? count(newest.number + 1, "version") : "no version"}`,
    `Lore of its own: ${count(total, "entry", "entries")}`,
  ];
}
