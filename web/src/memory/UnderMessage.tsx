import type { Message } from "../api/types.ts";
import { type Recaps, sceneEndedBy } from "./recaps.ts";

interface Props {
  chatId: string;
  message: Message;
  recaps: Recaps;
}

export function MessageRecap({ message, recaps }: Props) {
  const recap = recaps.value.data?.messages.find(({ message_id }) => message_id === message.id);
  return recap?.text ? <p class="soft small">{recap.text}</p> : null;
}

export function SceneBreak({ message, recaps }: Props) {
  const scene = sceneEndedBy(recaps, message.id);
  return scene ? <p class="empty eyebrow">{scene.title}</p> : null;
}
