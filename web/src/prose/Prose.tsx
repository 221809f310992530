import { useLayoutEffect, useRef } from "preact/hooks";
import { classes } from "../kit/classes.ts";
import { renderMarkdown } from "./markdown.ts";

/** Markdown from a chat, a card or a model. This is the only way that such text becomes markup. */
export function Prose({ text, class: extra }: { text: string; class?: string }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => element.current!.replaceChildren(renderMarkdown(text)), [text]);
  return <div ref={element} class={classes("prose", extra)} dir="auto" />;
}
