import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** Makes a text area as tall as its text in a browser whose CSS has no `field-sizing`. */
export function useGrowth(box: RefObject<HTMLTextAreaElement | null>, text: string) {
  useLayoutEffect(() => {
    if (CSS.supports("field-sizing", "content")) return;
    const { style } = box.current!;
    style.height = "auto";
    style.height = `${box.current!.scrollHeight + 2}px`;
  }, [text]);
}
