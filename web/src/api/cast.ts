import { liveSignal } from "./changes.ts";
import { api, got } from "./client.ts";

/** The library's characters, personas and groups. */
export const cast = liveSignal(() => got(api.GET("/api/cast")));
