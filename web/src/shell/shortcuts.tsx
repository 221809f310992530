import { useLayoutEffect, useRef } from "preact/hooks";
import { Dialog, showDialog } from "../kit/Dialog.tsx";
import { attempt } from "../kit/toasts.tsx";

const APPLE = /Mac|iP/.test(navigator.platform);

/** `Mod` is Command on Apple's keyboards, and Ctrl elsewhere. */
const SHORTCUTS = {
  stop: ["Escape", "Stop the reply"],
  search: ["Mod+K", "Search the chats; ↓ and Enter open one"],
  newChat: ["Alt+N", "New chat"],
  sidebar: ["Alt+S", "Show or hide the chats"],
  memory: ["Alt+M", "Show or hide the memory"],
  write: ["Alt+W", "Go to the message box"],
  goTo: ["Alt+G", "Go to a message"],
  regenerate: ["Alt+R", "Regenerate the last reply"],
  continue: ["Alt+C", "Continue the last reply"],
  impersonate: ["Alt+I", "Draft your message for you"],
  help: ["Mod+/", "Show these shortcuts"],
} as const;

const WHILE_WRITING = [
  ["Enter", "Send; with an empty box, ask for a reply"],
  ["Shift+Enter", "New line"],
  ["/", "Commands; Tab completes"],
  ["↑", "Edit the last message, from an empty box"],
  ["PgUp PgDn", "Scroll the chat, from an empty box"],
  ["← →", "Swipe the last reply, from an empty box"],
] as const;

/** Binds a shortcut for as long as the component is mounted. None works under a dialog. */
export function useShortcut(name: keyof typeof SHORTCUTS, run: () => unknown) {
  const latest = useRef(run);
  latest.current = run;
  useLayoutEffect(() => {
    const hear = (event: KeyboardEvent) => {
      if (!matches(event, SHORTCUTS[name][0]) || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      attempt(latest.current);
    };
    addEventListener("keydown", hear);
    return () => removeEventListener("keydown", hear);
  }, [name]);
}

function matches(event: KeyboardEvent, keys: string): boolean {
  const [modifier, key] = keys.split("+");
  if (!key) return event.key === keys && !event.defaultPrevented;
  if (modifier === "Mod") {
    return (APPLE ? event.metaKey : event.ctrlKey) && !event.altKey && event.key.toUpperCase() === key;
  }
  // On Apple's keyboards Alt alone types letters, so Control goes with it.
  return event.altKey && event.ctrlKey === APPLE && !event.shiftKey && event.code === `Key${key}`;
}

export function showShortcuts() {
  const spelled = (keys: string) =>
    keys.replace("Mod", APPLE ? "⌘" : "Ctrl").replace("Alt", APPLE ? "⌃+⌥" : "Alt");
  return showDialog((close) => (
    <Dialog title="Keyboard shortcuts" onClose={() => close()}>
      <dl class="shortcuts" tabIndex={0}>
        {[...WHILE_WRITING, ...Object.values(SHORTCUTS)].map(([keys, meaning]) => (
          <div key={keys} class="row">
            <dt class="grow">{meaning}</dt>
            <dd>
              <kbd>{spelled(keys)}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  ));
}
