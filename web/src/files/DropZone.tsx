import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { Icon } from "../kit/Icon.tsx";
import { attempt } from "../kit/toasts.tsx";
import { droppedFiles } from "./dropped.ts";
import { importFiles } from "./importing.tsx";

/** Imports files that are dropped anywhere on the page. */
export function DropZone() {
  // Entering a child comes before leaving its parent, so the count is 0 only outside the page.
  const depth = useSignal(0);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const onFiles = (
      type: `drag${"enter" | "leave" | "over"}` | "drop",
      react?: (drop: DataTransfer) => void,
    ) =>
      addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        react?.(event.dataTransfer);
      }, { signal: listening.signal });
    onFiles("dragenter", () => depth.value++);
    onFiles("dragleave", () => depth.value--);
    onFiles("dragover");
    onFiles("drop", (drop) => {
      depth.value = 0;
      attempt(async () => importFiles(await droppedFiles(drop)));
    });
    return () => listening.abort();
  }, []);
  if (depth.value <= 0) return null;
  return (
    <div class="drop-zone">
      <Icon name="upload" />
      <h2>Drop to import</h2>
      <p class="soft">Chats, character cards, lorebooks, zips and SillyTavern folders</p>
    </div>
  );
}
