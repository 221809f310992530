import type { ComponentChildren } from "preact";
import { Menu, type MenuEntry, type MenuItem } from "../kit/Menu.tsx";
import { confirmDeletion } from "../kit/questions.tsx";
import { attempt } from "../kit/toasts.tsx";

interface Props {
  name: string;
  about?: string;
  badge?: string | false;
  picture?: ComponentChildren;
  open: () => unknown;
  entries: () => MenuEntry[];
}

/** One thing in a list of the library's: a connection, a character, a lorebook. */
export function Row({ name, about, badge, picture, open, entries }: Props) {
  return (
    <li class="row">
      <button type="button" class="item" onClick={() => attempt(open)}>
        {picture}
        <span class="grow">
          <span class="item-title">{name}{badge && <span class="badge accent">{badge}</span>}</span>
          {about && <span class="item-about" dir="auto">{about}</span>}
        </span>
      </button>
      <Menu small label={`Actions for ${name}`} items={entries} />
    </li>
  );
}

export function deletion(name: string, body: string, remove: () => unknown): MenuItem {
  const run = async () => await confirmDeletion(name, body) && remove();
  return { label: "Delete…", icon: "trash", danger: true, run };
}
