import { liveSignal } from "./changes.ts";
import { api, got } from "./client.ts";

export const config = liveSignal(() => got(api.GET("/api/config")));
