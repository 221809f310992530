import { type Signal, signal } from "@preact/signals";

/** A preference that this browser remembers. Never give it anything of a chat, not even an id. */
export function stored<T>(name: string, initial: T): Signal<T> {
  const key = `hitherto-${name}`;
  const value = signal<T>(unlessRefused(() => JSON.parse(localStorage.getItem(key) ?? "null")) ?? initial);
  value.subscribe((now) =>
    unlessRefused(() =>
      now === initial ? localStorage.removeItem(key) : localStorage.setItem(key, JSON.stringify(now))
    )
  );
  return value;
}

/** Storage may be full or switched off, and the page works without its preferences. */
function unlessRefused<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
