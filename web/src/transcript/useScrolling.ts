import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { indexOf } from "../api/messages.ts";
import { attempt } from "../kit/toasts.tsx";
import { chatId as openChatId } from "../shell/route.ts";
import { type Jump, jump } from "./jumps.ts";
import type { MessageWindow } from "./MessageWindow.ts";
import { Viewport } from "./Viewport.ts";

const SCREENS_AHEAD = 2.5;
const HIGHLIGHT_MILLISECONDS = 2500;

/** Joins a scrolling element to a window of messages: scrolling slides the window, and a jump moves both. */
export function useScrolling(chatId: string, held: MessageWindow) {
  const scroller = useRef<HTMLDivElement>(null);
  const viewport = useRef<Viewport>(null);
  /** The index that a jump waits to be drawn. */
  const destination = useRef<number | null>(null);
  /** The index being read, or null at the end. */
  const place = useSignal<number | null>(null);
  const highlighted = useSignal<number[]>([]);
  const page = held.page.value;

  function onScroll() {
    const view = viewport.current!;
    view.scrolled(held.reachesEnd);
    if (!held.page.peek() || destination.current !== null) return;
    held.follow(view.following);
    place.value = view.following || (held.reachesEnd && view.screensBelow < 0.5) ? null : view.indexAt(0.25);
    if (view.following) return;
    if (view.screensAbove < SCREENS_AHEAD) held.slideTo(view.indexAt(0.5), "start");
    if (view.screensBelow < SCREENS_AHEAD) held.slideTo(view.indexAt(0.5), "end");
  }

  function arrive() {
    const index = destination.current;
    if (index === null || !held.holds(Math.min(index, held.page.peek()!.total - 1))) return;
    destination.current = null;
    viewport.current!.show(index);
    onScroll();
  }

  async function go(to: Jump) {
    const view = viewport.current!;
    if (to === "end") {
      view.following = true;
      place.value = destination.current = null;
      held.moveTo(null);
      return view.restore();
    }
    if ("screens" in to) {
      return scroller.current!.scrollBy(0, to.screens * 0.85 * scroller.current!.clientHeight);
    }
    const index = "index" in to ? to.index : await indexOf(chatId, to.ids[0]!);
    if ("ids" in to) highlight(to.ids);
    view.following = false;
    destination.current = index;
    held.moveTo(index);
  }

  function highlight(ids: number[]) {
    highlighted.value = ids;
    setTimeout(() => highlighted.value === ids && (highlighted.value = []), HIGHLIGHT_MILLISECONDS);
  }

  useLayoutEffect(() => {
    const view = viewport.current = new Viewport(scroller.current!);
    const sizes = new ResizeObserver(() => view.restore());
    sizes.observe(scroller.current!);
    sizes.observe(scroller.current!.firstElementChild!);
    const unsubscribe = jump.subscribe((to) => {
      if (!to || openChatId.peek() !== chatId) return; // A chat that is being left takes no jump.
      jump.value = null;
      attempt(() => go(to));
    });
    return () => {
      sizes.disconnect();
      unsubscribe();
    };
  }, []);

  viewport.current?.remember(); // While rendering, the old rows still stand.
  useLayoutEffect(() => {
    if (!page) return;
    viewport.current!.restore();
    if (destination.current === null) onScroll();
    else arrive();
  }, [page]);

  return { scroller, onScroll, place, highlighted };
}
