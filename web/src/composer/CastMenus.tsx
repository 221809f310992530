import type { Signal } from "@preact/signals";
import { cast } from "../api/cast.ts";
import type { Chat } from "../api/types.ts";
import { changeChat } from "../chat/actions.ts";
import { Menu, type MenuEntry } from "../kit/Menu.tsx";
import { openSettings } from "../settings/Settings.tsx";

export function PersonaMenu({ chat }: { chat: Chat }) {
  const personas = cast.value?.personas ?? [];
  const items = (): MenuEntry[] => [
    ...personas.map(({ name }) => ({
      label: name,
      checked: name === chat.user,
      run: () => changeChat(chat.id, { persona: name }),
    })),
    personas.length > 0 && "-",
    { label: "Personas…", run: () => openSettings("personas") },
  ];
  return (
    <Menu small class="cast" icon="person" label="Who you are" items={items}>
      <span class="clip">{chat.user || "User"}</span>
    </Menu>
  );
}

/** The choice holds for one turn. */
export function SpeakerMenu({ chat, speaker }: { chat: Chat; speaker: Signal<string | null> }) {
  const { members = [], muted = [] } = chat.group!;
  const items = (): MenuEntry[] => [
    {
      label: "Whoever is addressed, or next",
      checked: speaker.value === null,
      run: () => speaker.value = null,
    },
    "-",
    ...members.map((name) => ({
      label: muted.includes(name) ? `${name} (muted)` : name,
      checked: speaker.value === name,
      run: () => speaker.value = name,
    })),
  ];
  return (
    <Menu small class="cast next-speaker" label="Who replies" items={items}>
      <span class="clip">Next: {speaker.value ?? chat.next_speaker ?? "nobody"}</span>
    </Menu>
  );
}
