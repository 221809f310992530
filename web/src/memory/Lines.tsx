import type { ComponentChildren } from "preact";
import { api, got, ofChat } from "../api/client.ts";
import type { Schema } from "../api/types.ts";
import { IconButton } from "../kit/Button.tsx";
import { classes } from "../kit/classes.ts";
import { attempt } from "../kit/toasts.tsx";
import { jumpTo } from "../transcript/jumps.ts";
import { useMemory } from "./useMemory.ts";

type LineView = Schema["LineView"];

const SPEAKER = /^[^:"]{1,40}: /;

export function usePins(chatId: string): Schema["Pins"] | undefined {
  return useMemory(chatId, () => got(api.GET("/api/chats/{chat_id}/pins", { params: ofChat(chatId) }))).data;
}

/** The lines of a recap, each with its pin. */
export function Lines({ chatId, lines, pins }: { chatId: string; lines: LineView[]; pins?: Schema["Pins"] }) {
  return (
    <ul class="bare lines">
      {lines.map((line, nth) => {
        const pinned = pins?.lines.some(({ text }) => text === line.text) ?? false;
        const body = { text: line.text, pinned: !pinned };
        return (
          <Line key={nth} line={line}>
            <Pin
              pinned={pinned}
              toggle={() => api.PUT("/api/chats/{chat_id}/pins", { params: ofChat(chatId), body })}
            />
          </Line>
        );
      })}
    </ul>
  );
}

interface LineProps {
  line: LineView;
  label?: string;
  onJump?: () => void;
  children?: ComponentChildren;
}

/** One statement, which leads to the messages that it came from. */
export function Line(
  { line, label, onJump, children }: LineProps,
) {
  const speaker = line.kind === "quote" && SPEAKER.exec(line.text)?.[0] || "";
  const words = (
    <>
      {label && <span class="line-label">{label}</span>}
      {speaker && <span class="said-by">{speaker}</span>}
      {line.text.slice(speaker.length)}
      {line.kind === "note" && !line.flagged && <span class="badge">Yours</span>}
      {line.flagged && <Flagged />}
    </>
  );
  return (
    <li class={classes("line", line.kind)}>
      {line.message_ids.length
        ? (
          <button
            type="button"
            class="told"
            dir="auto"
            title="Go to where this was said"
            onClick={() => {
              onJump?.();
              jumpTo(...line.message_ids);
            }}
          >
            {words}
          </button>
        )
        : <p class="told" dir="auto">{words}</p>}
      {children}
    </li>
  );
}

export function Pin({ pinned, toggle }: { pinned: boolean; toggle: () => unknown }) {
  return (
    <IconButton
      small
      class="on-hover"
      icon="pin"
      label="Pin, so that the model always gets it"
      aria-pressed={pinned}
      onClick={() => attempt(toggle)}
    />
  );
}

export function Flagged() {
  const meaning = "You wrote this, and the story has changed since. Check that it is still true.";
  return <span class="badge warn" title={meaning}>Flagged: still true?</span>;
}
