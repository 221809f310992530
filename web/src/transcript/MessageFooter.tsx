import type { Message } from "../api/types.ts";
import { titleOf } from "../chat/titles.ts";
import { Button, IconButton } from "../kit/Button.tsx";
import { attempt } from "../kit/toasts.tsx";
import { openChat } from "../shell/route.ts";
import type { MessageActions } from "./actions.ts";

export function MessageFooter(
  { message, actions, last }: { message: Message; actions: MessageActions; last: boolean },
) {
  const { selected, swipe_count, branches } = message;
  const lastReply = last && message.role === "assistant";
  if (!lastReply && swipe_count < 2 && !branches.length) return null;
  return (
    <footer class="row wrap small">
      {swipe_count > 1 && (
        <div class="swipes row">
          <IconButton
            small
            icon="left"
            label="Previous swipe"
            disabled={selected === 0}
            onClick={() => attempt(() => actions.swipe(-1))}
          />
          <span>{selected + 1} / {swipe_count}</span>
          <IconButton
            small
            icon="right"
            label="Next swipe"
            disabled={!lastReply && selected === swipe_count - 1}
            onClick={() => attempt(() => actions.swipe(1))}
          />
        </div>
      )}
      {lastReply && <Button small kind="quiet" icon="redo" onClick={actions.regenerate}>Regenerate</Button>}
      {lastReply && <Button small kind="quiet" icon="continue" onClick={actions.continue}>Continue</Button>}
      {branches.map(({ id, title, kind }) => (
        <Button
          key={id}
          small
          kind="quiet"
          class="branch-link"
          icon={kind === "checkpoint" ? "flag" : "branch"}
          title={`Open this ${kind}`}
          onClick={() => openChat(id)}
        >
          <span class="clip">{titleOf({ title })}</span>
        </Button>
      ))}
    </footer>
  );
}
