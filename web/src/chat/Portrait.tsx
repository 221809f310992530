import { computed } from "@preact/signals";
import { cast } from "../api/cast.ts";
import { Avatar } from "../kit/Avatar.tsx";

const pictures = computed(() => new Map(cast.value?.characters.map(({ name, picture }) => [name, picture])));

/** The picture on the card of this name, if there is one. */
export function Portrait({ name }: { name: string }) {
  const picture = pictures.value.get(name);
  return picture ? <img class="avatar" src={picture} alt="" /> : <Avatar name={name} />;
}
