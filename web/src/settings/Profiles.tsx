import { cast } from "../api/cast.ts";
import { api, got, named } from "../api/client.ts";
import type { Chat, Schema } from "../api/types.ts";
import { useRead } from "../api/useRead.ts";
import { changeChat } from "../chat/actions.ts";
import { Button } from "../kit/Button.tsx";
import { edit } from "../kit/editing.tsx";
import { Checkbox, TextField } from "../kit/Field.tsx";
import { pickFiles, saveJson } from "../kit/files.ts";
import type { MenuEntry } from "../kit/Menu.tsx";
import { attempt } from "../kit/toasts.tsx";
import { Heading, Loaded } from "../kit/views.tsx";
import { count } from "../kit/wording.ts";
import { chooseCast } from "./castChoice.tsx";
import { deletion, Row } from "./Row.tsx";
import { useOpenChat } from "./useOpenChat.ts";

type Profile = Schema["ProfileView"];

export function Profiles({ open }: { open: (name: string) => void }) {
  const read = useRead("library", () => got(api.GET("/api/profiles")));
  const chat = useOpenChat();
  const create = () => askName("New profile", "", (name) => api.POST("/api/profiles", { body: { name } }));
  return (
    <div class="view">
      <Heading
        title="Profiles"
        about="Sets of memory settings. A chat loads its own, else its character's, else the active one."
      >
        <Button small onClick={() => attempt(importProfile)}>Import…</Button>
        <Button small icon="plus" onClick={create}>New profile</Button>
      </Heading>
      <Loaded read={read}>
        {({ profiles, notify_on_switch }) => (
          <>
            <ul class="bare things">
              {profiles.map((profile) => (
                <Row
                  key={profile.name}
                  name={profile.name}
                  badge={profile.active && "Active"}
                  about={about(profile, chat)}
                  open={() => open(profile.name)}
                  entries={() => entries(profile, chat)}
                />
              ))}
            </ul>
            <Checkbox
              label="Tell me when a chat loads another profile"
              checked={notify_on_switch}
              onValue={(wanted) =>
                attempt(() => api.PUT("/api/profiles/notifying", { body: { notify_on_switch: wanted } }))}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}

function about({ name, settings, characters, chat_ids }: Profile, chat?: Chat): string {
  const users = [...characters, ...chat_ids.length ? [count(chat_ids.length, "chat")] : []];
  return [
    `${count(Object.keys(settings).length, "setting")} changed`,
    users.length && `for ${users.join(", ")}`,
    chat?.profile === name && "this chat loads it",
  ].filter(Boolean).join(" · ");
}

function entries({ name, active, characters, chat_ids }: Profile, chat?: Chat): MenuEntry[] {
  const change = (body: Partial<Schema["ProfileChange"]>) =>
    api.PATCH("/api/profiles", { body: { ...body, name } });
  const assign = (character: string, wanted: boolean) =>
    api.PUT("/api/profiles/assignment", { body: { character, name: wanted ? name : null } });
  const copy = (to: string) => api.POST("/api/profiles", { body: { name: to, copy_of: name } });
  const own = chat !== undefined && chat_ids.includes(chat.id);
  const groups = cast.value?.groups.map((group) => group.name) ?? [];
  return [
    !active && { label: "Make it the active one", icon: "check", run: () => change({ activate: true }) },
    chat !== undefined && {
      label: own ? "Stop using it for this chat" : "Use it for this chat",
      icon: "book",
      run: () => changeChat(chat.id, { profile: own ? null : name }),
    },
    {
      label: "Use it for characters…",
      icon: "person",
      run: () => chooseCast(`Who uses ${name}?`, characters, [...groups, chat?.character], assign),
    },
    "-",
    { label: "Copy…", icon: "copy", run: () => askName(`Copy ${name}`, `${name} copy`, copy) },
    name !== "Default" &&
    {
      label: "Rename…",
      icon: "edit",
      run: () => askName(`Rename ${name}`, name, (new_name) => change({ new_name })),
    },
    {
      label: "Export",
      icon: "download",
      run: async () => saveJson(name, await got(api.GET("/api/profiles/file", named(name)))),
    },
    name !== "Default" &&
    deletion(
      name,
      "Its chats load the next profile in line.",
      () => api.DELETE("/api/profiles", named(name)),
    ),
  ];
}

function askName(title: string, name: string, save: (name: string) => unknown) {
  return edit({
    title,
    values: { name },
    Body: ({ text }) => <TextField label="Name" required autofocus {...text("name")} />,
    save: ({ name }) => save(name),
  });
}

async function importProfile() {
  for (const file of await pickFiles()) {
    const body = await new Response(file).json().catch(() => null);
    if (!body?.format) {
      throw new Error(`${file.name} is not a profile. Auto-recap's settings can be dropped on the page.`);
    }
    await askName(
      "Import the profile",
      body.name ?? "",
      (name) => api.POST("/api/profiles/file", { body: { ...body, name } }),
    );
  }
}
