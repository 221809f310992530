import { api, got, ofChat } from "../api/client.ts";
import type { Chat, Schema } from "../api/types.ts";
import { useRead } from "../api/useRead.ts";
import { chatEntries } from "../chat/actions.ts";
import { titleOf } from "../chat/titles.ts";
import { Button } from "../kit/Button.tsx";
import { Dialog, showDialog } from "../kit/Dialog.tsx";
import { Icon } from "../kit/Icon.tsx";
import { Menu, type MenuEntry } from "../kit/Menu.tsx";
import { Heading, Loaded } from "../kit/views.tsx";
import { count, when } from "../kit/wording.ts";
import { Prose } from "../prose/Prose.tsx";
import { openChat } from "../shell/route.ts";
import { jumpTo } from "../transcript/jumps.ts";
import { checkpointEntry } from "./Checkpoint.tsx";

type Relative = Schema["ChatSummary"];

const ICONS = { chat: "book", branch: "branch", checkpoint: "flag", sequel: "continue" } as const;
const COMPARED = 30;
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

function Comparison({ ours, theirs, close }: { ours: Chat; theirs: Relative; close: () => void }) {
  const params = { path: { chat_id: ours.id, other_id: theirs.id } };
  const parting = useRead(
    "library",
    () => got(api.GET("/api/chats/{chat_id}/compare/{other_id}", { params })),
  );

  function goTo(id: number) {
    close();
    jumpTo(id);
  }

  return (
    <Dialog wide title="Where they part" onClose={close}>
      <Loaded read={parting}>
        {(parting) => (
          <>
            <div class="row wrap">
              <p class="soft">
                {parting.last_shared_id === null
                  ? "They differ from the first message."
                  : "Up to here they are the same."}
              </p>
              {parting.last_shared_id !== null && (
                <Button small onClick={() => goTo(parting.last_shared_id!)}>
                  Go to the last shared message
                </Button>
              )}
            </div>
            <div class="comparison">
              <Way title={titleOf(ours)} messages={parting.ours} />
              <Way title={titleOf(theirs)} messages={parting.theirs} />
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Way({ title, messages }: { title: string; messages: Schema["Said"][] }) {
  return (
    <section class="stack">
      <Heading
        title={title}
        about={messages.length ? `${count(messages.length, "message")} of its own` : "It goes no further."}
      />
      {messages.slice(0, COMPARED).map(({ id, name, text }) => (
        <div key={id}>
          <span class="speaker">{name}</span>
          <Prose class="compact" text={text} />
        </div>
      ))}
      {messages.length > COMPARED && (
        <p class="soft">And {(messages.length - COMPARED).toLocaleString()} more.</p>
      )}
    </section>
  );
}
