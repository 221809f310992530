import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { narrow } from "./layout.ts";

/** Beside the chat; or on a narrow screen over it, where it takes the focus and Escape closes it. */
export function SidePanel(
  { label, onClose, children }: { label: string; onClose: () => void; children: ComponentChildren },
) {
  const panel = useRef<HTMLElement>(null);
  const opener = useRef(document.activeElement as HTMLElement | null);
  useLayoutEffect(() => {
    if (narrow.value) panel.current!.focus();
    return () => queueMicrotask(() => document.activeElement === document.body && opener.current?.focus());
  }, []);

  function onKeyDown(event: KeyboardEvent) {
    const isTaken = event.defaultPrevented || (event.target as Element).closest("dialog, input, textarea");
    if (event.key === "Escape" && narrow.value && !isTaken) onClose();
  }

  return (
    <>
      {narrow.value && <div class="scrim" onClick={onClose} />}
      <aside ref={panel} class="side-panel" aria-label={label} tabIndex={-1} onKeyDown={onKeyDown}>
        {children}
      </aside>
    </>
  );
}
