import { api, got, ofChat } from "../api/client.ts";
import type { Schema } from "../api/types.ts";
import type { Read } from "../api/useRead.ts";
import { count } from "../kit/wording.ts";
import { useMemory } from "./useMemory.ts";

export type Queue = Schema["QueueView"];

export function useQueue(chatId: string, limit: number): Read<Queue> {
  const params = { ...ofChat(chatId), query: { limit } };
  return useMemory(chatId, () => got(api.GET("/api/chats/{chat_id}/queue", { params })));
}

export function steer(chat_id: string, action: "pause" | "resume" | "retry" | "clear") {
  return api.POST("/api/chats/{chat_id}/queue/{action}", { params: { path: { chat_id, action } } });
}

/** The jobs that will run without anyone asking again. */
export function pending({ counts: { ready = 0, running = 0, waiting = 0, retrying = 0 } }: Queue): number {
  return ready + running + waiting + retrying;
}

export function estimate({ expected: { calls, input_tokens, output_tokens } }: Queue): string {
  const about = (tokens: number) => tokens.toLocaleString(undefined, { maximumSignificantDigits: 2 });
  return `${count(calls, "call")}, with about ${about(input_tokens)} tokens sent and ${
    about(output_tokens)
  } written`;
}
