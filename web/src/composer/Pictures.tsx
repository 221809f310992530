import type { Signal } from "@preact/signals";
import { IconButton } from "../kit/Button.tsx";
import { shrunk } from "../kit/pictures.ts";

const MOST = 4;
/** Small, since a picture is sent again with every turn. */
const BOX = { width: 1280, height: 1280 };

/** Adds files to the pictures that go with the next message. */
export async function attach(pictures: Signal<string[]>, files: File[]) {
  for (const file of files) {
    const picture = await shrunk(file, BOX, "jpeg");
    if (pictures.value.length >= MOST) throw new Error(`A message takes up to ${MOST} pictures.`);
    pictures.value = [...pictures.value, picture];
  }
}

export function Pictures({ pictures }: { pictures: Signal<string[]> }) {
  if (!pictures.value.length) return null;
  return (
    <ul class="attached bare">
      {pictures.value.map((picture, nth) => (
        <li key={nth}>
          <img src={picture} alt={`Picture ${nth + 1}, not yet sent`} />
          <IconButton
            small
            icon="close"
            label={`Remove picture ${nth + 1}`}
            onClick={() => pictures.value = pictures.value.toSpliced(nth, 1)}
          />
        </li>
      ))}
    </ul>
  );
}
