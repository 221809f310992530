import type { Signal } from "@preact/signals";
import { Button, IconButton } from "../kit/Button.tsx";
import { askText } from "../kit/questions.tsx";
import { jumpToIndex, scrollToEnd } from "./jumps.ts";

/** Away from the end: where the reader is in the whole chat, which the scroll bar cannot tell, and ways to move. */
export function Place({ place, total }: { place: Signal<number | null>; total: number }) {
  if (place.value === null) return null;
  const where = `${place.value.toLocaleString()} of ${(total - 1).toLocaleString()}`;
  return (
    <div class="place row">
      <input
        type="range"
        aria-label="Place in the chat"
        aria-valuetext={where}
        max={total - 1}
        step={1}
        value={place.value}
        onInput={(event) => jumpToIndex(place.value = event.currentTarget.valueAsNumber)}
      />
      <Button small kind="quiet" title="Go to a message" onClick={() => askWhereTo(total)}>
        #{place.value}
      </Button>
      <IconButton small icon="down" label="Go to the latest message" onClick={scrollToEnd} />
    </div>
  );
}

export async function askWhereTo(total: number) {
  const hint = `From 0 to ${total - 1}, as slash commands count.`;
  const typed = await askText({ title: "Go to a message", label: "Number", action: "Go", hint });
  const digits = typed?.replace(/\D/g, "");
  if (digits) jumpToIndex(Math.min(Number(digits), total - 1));
}
