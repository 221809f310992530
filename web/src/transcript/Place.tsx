import { type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, IconButton } from "../kit/Button.tsx";
import { useShortcut } from "../shell/shortcuts.tsx";
import { jumpToIndex, scrollToEnd } from "./jumps.ts";

/** Where the reader is in the whole chat, which the scroll bar cannot tell. It unfolds into ways to move. */
export function Place({ place, total }: { place: Signal<number | null>; total: number }) {
  const unfolded = useSignal(false);
  const number = useRef<HTMLInputElement>(null);
  useShortcut("goTo", () => {
    unfolded.value = total > 0;
    requestAnimationFrame(() => number.current?.focus());
  });
  useLayoutEffect(() => {
    if (!unfolded.value) return;
    const fold = ({ target }: Event) => (target as Element).closest(".place") || (unfolded.value = false);
    addEventListener("pointerdown", fold);
    return () => removeEventListener("pointerdown", fold);
  }, [unfolded.value]);
  if (place.value === null && !unfolded.value) return null;
  const at = place.value ?? total - 1;

  function go(index: number) {
    jumpToIndex(place.value = Math.max(0, Math.min(Math.round(index), total - 1)));
  }

  function onKeyDown({ key }: KeyboardEvent) {
    const typed = number.current?.valueAsNumber ?? NaN;
    if (key === "Enter" && !Number.isNaN(typed)) go(typed);
    else if (key !== "Escape") return;
    unfolded.value = false;
  }

  function toEnd() {
    unfolded.value = false;
    scrollToEnd();
  }

  return (
    <div class="place row" onKeyDown={onKeyDown}>
      {unfolded.value && (
        <>
          <input
            type="range"
            aria-label="Place in the chat"
            max={total - 1}
            value={at}
            onInput={(event) => go(event.currentTarget.valueAsNumber)}
          />
          <input ref={number} type="number" aria-label="Go to message number" placeholder={`#${at}`} />
        </>
      )}
      {!unfolded.value && (
        <Button
          small
          kind="quiet"
          title="Go to another place"
          onClick={() => unfolded.value = true}
        >
          #{at}
        </Button>
      )}
      <IconButton small icon="down" label="Go to the latest message" onClick={toEnd} />
    </div>
  );
}
