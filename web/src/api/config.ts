import { signal } from "@preact/signals";
import { coalesced, watch } from "./changes.ts";
import { api, got } from "./client.ts";
import type { Schema } from "./types.ts";

/** Undefined until the server has answered. */
export const config = signal<Schema["Config"] | undefined>(undefined);

// The socket's first message starts the first read. A failed one is made good at the next connection.
watch(
  "library",
  coalesced(async () => {
    config.value = await got(api.GET("/api/config")).catch(() => config.value);
  }),
);
