import type { ReadonlySignal } from "@preact/signals";
import { api, got, ofChat } from "../../api/client.ts";
import type { Chat, MessagePage, Schema } from "../../api/types.ts";
import type { Read } from "../../api/useRead.ts";
import { stored } from "../../kit/stored.ts";
import { useMemorySignal } from "../useMemory.ts";

/** The recaps and scenes of the messages that the transcript holds; none while memory is off. */
export type Recaps = ReadonlySignal<Read<Schema["RecapPage"] | undefined>>;

export const recapsShown = stored("recaps-shown", true);

export function useRecaps(chat: Chat, page: MessagePage | null): Recaps {
  const [offset, limit] = [page?.offset, page?.messages.length];
  return useMemorySignal(chat.id, async () => {
    if (!chat.memory_enabled || !limit) return undefined;
    return await got(
      api.GET("/api/chats/{chat_id}/recaps", { params: { ...ofChat(chat.id), query: { offset, limit } } }),
    );
  }, [chat.memory_enabled, offset, limit]);
}

export function sceneEndedBy(recaps: Recaps, messageId: number): Schema["SceneView"] | undefined {
  return recaps.value.data?.scenes.find((scene) => scene.closed && scene.last_id === messageId);
}
