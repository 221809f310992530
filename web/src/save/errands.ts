import { effect } from "@preact/signals";
import { ApiError, Unreachable } from "../api/client.ts";
import { link, on, send } from "../api/socket.ts";
import type { Schema } from "../api/types.ts";

/** A character takes at most six bytes of JSON, and a socket's message holds 16 MiB. */
const PIECE = 2 ** 21;

type Bare<Message> = Omit<Message, "call_id" | "save_mode">;
export type Errand =
  | Bare<Schema["SocketCall"]>
  | Bare<Schema["SocketRestoreParts"]>
  | Bare<Schema["SocketRelease"]>;
type Answer = Schema["SocketAnswer"];

/** The library in memory ended before it answered. */
export class Dropped extends Unreachable {}

const waiting = new Map<string, PromiseWithResolvers<Answer>>();
let sent = 0;

/** Sends an errand to the socket's library in memory. */
export function ask(save_mode: "none" | "local", errand: Errand): Promise<Answer> {
  if (link.peek() !== "online") return Promise.reject(new Dropped());
  const ids = { call_id: String(++sent), save_mode };
  const text = JSON.stringify({ ...errand, ...ids });
  if (text.length <= PIECE) send({ ...errand, ...ids });
  else for (const piece of piecesOf(text)) send({ type: "piece", ...ids, ...piece });
  const answer = Promise.withResolvers<Answer>();
  waiting.set(ids.call_id, answer);
  return answer.promise.finally(() => waiting.delete(ids.call_id));
}

/** Ends the library in memory, and resolves once its last parts have come. */
export function endLibrary(): Promise<unknown> {
  if (!send({ type: "reset_session", private_only: true })) return Promise.resolve();
  const ended = Promise.withResolvers<Answer>();
  waiting.set("the end", ended);
  return ended.promise.catch(() => waiting.delete("the end"));
}

export async function callFor(request: Request): Promise<Errand> {
  const { pathname, search } = new URL(request.url);
  const content_type = request.headers.get("Content-Type") ?? "application/json";
  const base64 = content_type !== "application/json";
  const body = base64 ? await encoded(await request.blob()) : (await request.text());
  const method = request.method as Schema["SocketCall"]["method"];
  return { type: "call", method, path: pathname + search, content_type, body, base64 };
}

export function responseTo({ status, headers, body, base64 }: Answer): Response {
  return new Response(base64 && body ? decoded(body) : body || null, { status, headers });
}

function* piecesOf(text: string) {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE;
    if (text.codePointAt(end - 1)! > 0xffff) end++; // Half a surrogate pair is not text.
    yield { text: text.slice(start, end), last: end >= text.length };
  }
}

function encoded(content: Blob): Promise<string> {
  const reader = new FileReader();
  reader.readAsDataURL(content.slice()); // A slice has no type, so the first comma ends the address's head.
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve((reader.result as string).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
  });
}

function decoded(base64: string) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
}

function dropAll() {
  for (const { reject } of waiting.values()) reject(new Dropped());
}

on("answer", (answer) => waiting.get(answer.call_id)?.resolve(answer));
on("error", ({ call_id, message, error_type }) => {
  if (call_id) waiting.get(call_id)?.reject(new ApiError(message, error_type));
});
on("session_reset", dropAll);
effect(() => void (link.value === "lost" && dropAll()));
