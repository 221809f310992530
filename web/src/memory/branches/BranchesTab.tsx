import { api, got, ofChat } from "../../api/client.ts";
import type { Chat, Schema } from "../../api/types.ts";
import { useRead } from "../../api/useRead.ts";
import { chatEntries } from "../../chat/actions.ts";
import { titleOf } from "../../chat/titles.ts";
import { showDialog } from "../../kit/Dialog.tsx";
import { Icon } from "../../kit/Icon.tsx";
import { Menu, type MenuEntry } from "../../kit/Menu.tsx";
import { Heading, Loaded } from "../../kit/views.tsx";
import { count, when } from "../../kit/wording.ts";
import { openChat } from "../../shell/route.ts";
import { checkpointEntry } from "./Checkpoint.tsx";
import { Comparison } from "./Comparison.tsx";

type Relative = Schema["ChatSummary"];

const ICONS = { chat: "book", branch: "branch", checkpoint: "flag", sequel: "continue" } as const;
const DEEPEST_INDENT = 6;

export function BranchesTab({ chat }: { chat: Chat }) {
  const family = useRead(
    "chats",
    () => got(api.GET("/api/chats/{chat_id}/family", { params: ofChat(chat.id) })),
  );
  return (
    <div class="view">
      <Heading
        title="Branches"
        about="Each way that the story went. A branch remembers only what happened on its own way."
      />
      <Loaded read={family}>
        {(relatives) => {
          const ids = new Set(relatives.map(({ id }) => id));
          const children = Map.groupBy(relatives, ({ parent_id }) => ids.has(parent_id!) ? parent_id : null);
          return (
            <>
              <Tree chat={chat} byParent={children} parent={null} depth={0} />
              {relatives.length === 1 && (
                <p class="empty">
                  To try another way, choose “Branch from here” on any message. This chat stays as it is.
                </p>
              )}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

interface TreeProps {
  chat: Chat;
  byParent: Map<string | null, Relative[]>;
  parent: string | null;
  depth: number;
}

function Tree({ chat, byParent, parent, depth }: TreeProps) {
  const entries = (other: Relative): MenuEntry[] => [
    other.id !== chat.id && {
      label: "Compare with this chat…",
      icon: "copy",
      run: () => showDialog((close) => <Comparison ours={chat} theirs={other} close={() => close()} />),
    },
    other.kind === "checkpoint" && checkpointEntry(other),
    ...chatEntries(other),
  ];
  return (
    <ul class={depth > DEEPEST_INDENT ? "bare tree deep" : "bare tree"}>
      {byParent.get(parent)?.map((relative) => (
        <li key={relative.id}>
          <div class="relative" data-parent={byParent.has(relative.id)}>
            <button
              type="button"
              class="item"
              aria-current={relative.id === chat.id}
              onClick={() => openChat(relative.id)}
            >
              <span class="node">
                <Icon name={ICONS[relative.kind]} />
              </span>
              <span class="grow">
                <span class="item-title">
                  {titleOf(relative)}
                  {relative.id === chat.id && <span class="badge accent">You are here</span>}
                </span>
                <span class="item-about">
                  {count(relative.message_count, "message")} · {when(relative.updated_at)}
                </span>
              </span>
            </button>
            <Menu
              small
              class="on-hover"
              label={`Actions for ${titleOf(relative)}`}
              items={() => entries(relative)}
            />
          </div>
          {byParent.has(relative.id) && (
            <Tree chat={chat} byParent={byParent} parent={relative.id} depth={depth + 1} />
          )}
        </li>
      ))}
    </ul>
  );
}
