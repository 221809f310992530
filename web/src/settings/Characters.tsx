import { useSignal } from "@preact/signals";
import { cast } from "../api/cast.ts";
import { api, got, named } from "../api/client.ts";
import type { Schema } from "../api/types.ts";
import { Portrait } from "../chat/Portrait.tsx";
import { pickAndImport } from "../files/importing.tsx";
import { Avatar } from "../kit/Avatar.tsx";
import { Button } from "../kit/Button.tsx";
import { edit, type Fields, listed } from "../kit/editing.tsx";
import { TextArea, TextField } from "../kit/Field.tsx";
import { pickFiles, saveJson } from "../kit/files.ts";
import { SearchBox } from "../kit/lists.tsx";
import type { MenuEntry } from "../kit/Menu.tsx";
import { shrunk } from "../kit/pictures.ts";
import { attempt } from "../kit/toasts.tsx";
import { Empty, Heading } from "../kit/views.tsx";
import { deletion, Row } from "./Row.tsx";

const MANY = 8;
const PICTURE = { width: 160, height: 240 };
const BLANK = {
  name: "",
  picture: "",
  description: "",
  personality: "",
  scenario: "",
  first_mes: "",
  alternate_greetings: [] as string[],
  mes_example: "",
  system_prompt: "",
  post_history_instructions: "",
  creator_notes: "",
  creator: "",
  tags: "",
};

export function Characters() {
  const words = useSignal("");
  const all = cast.value?.characters ?? [];
  const wanted = words.value.trim().toLowerCase();
  const found = all.filter(({ name, tags }) =>
    [name, ...tags].some((text) => text.toLowerCase().includes(wanted))
  );
  const open = async (name: string) => editCharacter(await got(api.GET("/api/characters", named(name))));
  const entries = (name: string): MenuEntry[] => [
    { label: "Edit…", icon: "edit", run: () => open(name) },
    {
      label: "Export as a card",
      icon: "download",
      run: async () => saveJson(name, await got(api.GET("/api/characters/card", named(name)))),
    },
    deletion(name, "Chats with this character stay.", () => api.DELETE("/api/characters", named(name))),
  ];
  return (
    <div class="view">
      <Heading title="Characters" about="Who the model plays. A change holds at once in all their chats.">
        <Button small onClick={pickAndImport}>Import…</Button>
        <Button small icon="plus" onClick={() => editCharacter()}>New character</Button>
      </Heading>
      {all.length > MANY && <SearchBox label="Find a name or a tag" words={words} />}
      {!all.length && <Empty icon="person">Make a character, or import a card.</Empty>}
      <ul class="bare things">
        {found.map(({ name, tags, creator }) => (
          <Row
            key={name}
            name={name}
            about={[creator && `by ${creator}`, tags.join(", ")].filter(Boolean).join(" · ")}
            picture={<Portrait name={name} />}
            open={() => open(name)}
            entries={() => entries(name)}
          />
        ))}
      </ul>
    </div>
  );
}

function editCharacter(old?: Schema["Character"]) {
  return edit<typeof BLANK>({
    title: old ? old.name : "New character",
    wide: true,
    values: { ...BLANK, ...old, tags: old?.tags?.join(", ") ?? "" },
    Body: (fields) => <Card {...fields} fresh={!old} />,
    save({ name }, changed) {
      const greetings = changed.alternate_greetings?.filter((greeting) => greeting.trim());
      const body = { ...changed, name, tags: listed(changed.tags), alternate_greetings: greetings };
      return old ? api.PATCH("/api/characters", { body }) : api.POST("/api/characters", { body });
    },
  });
}

function Card({ values, set, text, fresh }: Fields<typeof BLANK> & { fresh: boolean }) {
  const greetings = values.alternate_greetings;

  async function choosePicture() {
    const [file] = await pickFiles("image/*");
    if (file) set({ picture: await shrunk(file, PICTURE, "webp") });
  }

  return (
    <>
      <div class="row wrap card-picture">
        {values.picture
          ? <img class="avatar" src={values.picture} alt="Their picture" />
          : <Avatar name={values.name || "?"} />}
        <Button small onClick={() => attempt(choosePicture)}>Choose a picture…</Button>
        {values.picture && <Button small kind="quiet" onClick={() => set({ picture: "" })}>Remove it</Button>}
      </div>
      {fresh && (
        <TextField label="Name" hint="It cannot be changed later." required autofocus {...text("name")} />
      )}
      <TextArea
        label="Description"
        hint="{{char}} stands for their name, and {{user}} for yours."
        {...text("description")}
      />
      <div class="pairs">
        <TextArea label="Personality" {...text("personality")} />
        <TextArea label="Scenario" {...text("scenario")} />
      </div>
      <TextArea label="First message" {...text("first_mes")} />
      <details class="more-fields">
        <summary>Other greetings, examples and instructions</summary>
        <div class="stack">
          {greetings.map((greeting, nth) => (
            <TextArea
              key={nth}
              label={`Greeting ${nth + 2}`}
              value={greeting}
              onValue={(typed) => set({ alternate_greetings: greetings.with(nth, typed) })}
            />
          ))}
          <Button icon="plus" onClick={() => set({ alternate_greetings: [...greetings, ""] })}>
            Add a greeting
          </Button>
          <TextArea label="Example dialogues" hint="Begin each with <START>." {...text("mes_example")} />
          <TextArea
            label="Instructions"
            hint="They replace the usual ones, for which {{original}} stands."
            {...text("system_prompt")}
          />
          <TextArea label="Instructions after the messages" {...text("post_history_instructions")} />
          <TextArea label="Notes for readers" hint="The model never gets these." {...text("creator_notes")} />
          <div class="pairs">
            <TextField label="Creator" {...text("creator")} />
            <TextField label="Tags" {...text("tags")} />
          </div>
        </div>
      </details>
    </>
  );
}
