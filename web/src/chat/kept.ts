import { type Signal, signal } from "@preact/signals";
import { type SaveMode, transport } from "../api/transport.ts";

/** By save mode, since a chat that was taken along has the same id in both. */
const byMode: Record<SaveMode, Map<string, Signal<unknown>>> = {
  server: new Map(),
  local: new Map(),
  none: new Map(),
};

/** A chat's state that outlives its component, such as a draft whose row scrolls away. It is never stored. */
export function kept<T>(chatId: string, name: string, initial: T): Signal<T> {
  const [values, key] = [byMode[transport.peek().saveMode], `${chatId} ${name}`];
  if (!values.has(key)) values.set(key, signal(initial));
  return values.get(key) as Signal<T>;
}

transport.subscribe(() => byMode.none.clear());
