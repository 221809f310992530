import { api, got } from "../../api/client.ts";
import type { Chat, Schema } from "../../api/types.ts";
import { useRead } from "../../api/useRead.ts";
import { titleOf } from "../../chat/titles.ts";
import { Button } from "../../kit/Button.tsx";
import { Dialog } from "../../kit/Dialog.tsx";
import { Heading, Loaded } from "../../kit/views.tsx";
import { count } from "../../kit/wording.ts";
import { Prose } from "../../prose/Prose.tsx";
import { jumpTo } from "../../transcript/jumps.ts";

type Relative = Schema["ChatSummary"];

const COMPARED = 30;

export function Comparison({ ours, theirs, close }: { ours: Chat; theirs: Relative; close: () => void }) {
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
