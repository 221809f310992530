import { effect, type Signal, signal } from "@preact/signals";
import { transport } from "../api/transport.ts";

const values = new Map<string, Signal<unknown>>();

/** State that outlives its component, such as a draft whose row scrolls away. It is never stored. */
export function kept<T>(chatId: string, name: string, initial: T): Signal<T> {
  const key = `${chatId} ${name}`;
  if (!values.has(key)) values.set(key, signal(initial));
  return values.get(key) as Signal<T>;
}

effect(() => {
  if (transport.value) values.clear();
});
