import { SERVER, transport } from "../api/transport.ts";

/** Chooses the transport. The page is drawn when this resolves. */
export function startSaveModes(): Promise<void> {
  transport.value = SERVER;
  return Promise.resolve();
}
