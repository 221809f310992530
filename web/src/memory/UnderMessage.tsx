import { api, ofMessage } from "../api/client.ts";
import type { Message } from "../api/types.ts";
import { classes } from "../kit/classes.ts";
import { Icon } from "../kit/Icon.tsx";
import { Menu, type MenuEntry } from "../kit/Menu.tsx";
import { kept } from "./kept.ts";
import { FLAGGED } from "./Lines.tsx";
import { Recap, WRITERS } from "./Recap.ts";
import { RecapForm } from "./RecapForm.tsx";
import { type Recaps, recapsShown, sceneEndedBy } from "./recaps.ts";
import { SceneCard } from "./SceneCard.tsx";
import { recapEntries } from "./Versions.tsx";

interface Props {
  chatId: string;
  message: Message;
  recaps: Recaps;
}

export function MessageRecap({ chatId, message, recaps }: Props) {
  const row = recaps.value.data?.messages.find(({ message_id }) => message_id === message.id);
  if (!row || !recapsShown.value) return null;
  const recap = new Recap(chatId, "message", message.id);
  const exclude = () =>
    api.PATCH("/api/chats/{chat_id}/messages/{message_id}", {
      params: ofMessage(chatId, message.id),
      body: { excluded: !row.excluded },
    });
  const entries = (): MenuEntry[] => [
    ...recapEntries(recap),
    "-",
    row.excluded
      ? { label: "Include it in memory", icon: "eye", run: exclude }
      : { label: "Exclude it from memory", icon: "eye-off", run: exclude },
  ];
  return (
    <div class={classes("message-recap recap-home", row.excluded && "excluded")}>
      {recap.draft.value !== null ? <RecapForm recap={recap} /> : (
        <>
          <button
            type="button"
            class="recap-text"
            title={`${WRITERS[row.writer]}. Click to edit.`}
            tabIndex={-1}
            onClick={() => recap.draft.value = row.text}
          >
            <Icon name={row.writer === "person" ? "edit" : "memory"} />
            <span dir="auto">
              <span class="unseen">Recap:</span>
              <span class="recap-words">{row.text}</span>
              {row.excluded && <span class="badge">Excluded</span>}
              {row.flagged && <span class="badge warn" title={FLAGGED}>Flagged: still true?</span>}
              {row.error && <span class="failure">{row.error}</span>}
            </span>
          </button>
          <Menu small class="on-hover" label="Recap actions" items={entries} />
        </>
      )}
    </div>
  );
}

export function SceneBreak({ chatId, message, recaps }: Props) {
  const scene = sceneEndedBy(recaps, message.id);
  if (!scene) return null;
  const open = kept(chatId, `break ${scene.first_id}`, false);
  return (
    <div class="scene-break">
      <button type="button" aria-expanded={open.value} onClick={() => open.value = !open.value}>
        <span>
          <span class="eyebrow">End of the scene</span>
          <span class="scene-title">
            {scene.title || "Untitled"}
            {scene.error && <span class="badge bad">Failed</span>}
            {scene.lines.some((line) => line.flagged) && <span class="badge warn">Flagged: still true?</span>}
            <Icon name={open.value ? "up" : "down"} />
          </span>
        </span>
      </button>
      {open.value && <SceneCard chatId={chatId} scene={scene} place="break" />}
    </div>
  );
}
