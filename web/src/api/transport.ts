import { signal } from "@preact/signals";

export type SaveMode = "server" | "local" | "none";

/** The way to a library. Every call of the page takes it, so swapping it changes the save mode. */
export interface Transport {
  saveMode: SaveMode;
  fetch: (request: Request, writes: boolean) => Promise<Response>;
  /** Resolves once the library can take a turn in this chat. Awaited again after each dropped connection. */
  prepare?: (chatId: string) => Promise<void>;
}

export const SERVER: Transport = { saveMode: "server", fetch: (request) => fetch(request) };

export const transport = signal<Transport>(SERVER);
