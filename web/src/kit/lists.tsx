import type { Signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "./Button.tsx";
import { Icon } from "./Icon.tsx";

const TYPING_PAUSE = 200;

export function SearchBox({ label, words }: { label: string; words: Signal<string> }) {
  return (
    <label class="search-box">
      <Icon name="search" />
      <input
        type="search"
        class="input"
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        maxLength={500}
        value={words.value}
        onInput={(event) => words.value = event.currentTarget.value}
      />
    </label>
  );
}

/** The words in a search box, once the typing pauses. */
export function useTyped(words: Signal<string>): string {
  const now = words.value.trim();
  const [typed, setTyped] = useState(now);
  useEffect(() => {
    const timer = setTimeout(() => setTyped(now), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [now]);
  return typed;
}

/** One of a few choices, side by side. */
export function Chips<T>({ label, choices, value, onValue }: {
  label: string;
  choices: readonly (readonly [value: T, label: string])[];
  value: T;
  onValue: (value: T) => void;
}) {
  return (
    <div class="chips" role="group" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button
          key={text}
          type="button"
          aria-pressed={choice === value}
          onClick={() => onValue(choice)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

/** Goes back to the first page when `inputs` change. */
export function usePaging(offset: Signal<number>, inputs: unknown[]): number {
  const seen = useRef(inputs);
  if (inputs.some((input, nth) => input !== seen.current[nth])) offset.value = 0;
  seen.current = inputs;
  return offset.value;
}

export function Pager({ offset, size, total }: { offset: Signal<number>; size: number; total: number }) {
  const last = Math.max(0, Math.ceil(total / size) - 1) * size;
  useEffect(() => void (offset.value = Math.min(offset.value, last)), [last]);
  if (total <= size) return null;

  function turn(to: number, control: Element) {
    offset.value = Math.max(0, Math.min(to, last));
    control.closest(".tab-panel, .dialog-body")?.scrollTo(0, 0);
  }

  const range = (from: number) =>
    `${(from + 1).toLocaleString()}–${Math.min(from + size, total).toLocaleString()}`;
  return (
    <div class="pager row">
      <IconButton
        small
        icon="left"
        label="Previous page"
        aria-disabled={offset.value === 0}
        onClick={(event) => turn(offset.value - size, event.currentTarget)}
      />
      <select
        aria-label="Page"
        value={offset.value}
        onChange={(event) => turn(Number(event.currentTarget.value), event.currentTarget)}
      >
        {Array.from(
          { length: last / size + 1 },
          (_, page) => <option key={page} value={page * size}>{range(page * size)}</option>,
        )}
      </select>
      <span class="soft">of {total.toLocaleString()}</span>
      <IconButton
        small
        icon="right"
        label="Next page"
        aria-disabled={offset.value === last}
        onClick={(event) => turn(offset.value + size, event.currentTarget)}
      />
    </div>
  );
}
