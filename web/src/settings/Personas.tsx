import { cast } from "../api/cast.ts";
import { api, named } from "../api/client.ts";
import type { Schema } from "../api/types.ts";
import { Avatar } from "../kit/Avatar.tsx";
import { Button } from "../kit/Button.tsx";
import { edit } from "../kit/editing.tsx";
import { TextArea, TextField } from "../kit/Field.tsx";
import type { MenuEntry } from "../kit/Menu.tsx";
import { Empty, Heading } from "../kit/views.tsx";
import { deletion, Row } from "./Row.tsx";

type Persona = Schema["Persona"];

export function Personas() {
  const { personas = [], default_persona } = cast.value ?? {};
  return (
    <div class="view">
      <Heading title="Personas" about="Who you are in a story. Choose one under the message box.">
        <Button small icon="plus" onClick={() => editPersona()}>New persona</Button>
      </Heading>
      {!personas.length && (
        <Empty icon="quill">With a persona, the model knows more of you than a name.</Empty>
      )}
      <ul class="bare things">
        {personas.map((persona) => (
          <Row
            key={persona.name}
            name={persona.name}
            about={persona.description}
            badge={persona.name === default_persona && "For new chats"}
            picture={<Avatar name={persona.name} />}
            open={() => editPersona(persona)}
            entries={() => entries(persona, persona.name === default_persona)}
          />
        ))}
      </ul>
    </div>
  );
}

function entries(persona: Persona, isDefault: boolean): MenuEntry[] {
  const { name } = persona;
  return [
    { label: "Edit…", icon: "edit", run: () => editPersona(persona) },
    {
      label: isDefault ? "Stop using it for new chats" : "Use it for new chats",
      icon: "check",
      run: () => api.PUT("/api/personas/default", { body: { name: isDefault ? null : name } }),
    },
    deletion(name, "Its chats stay, and keep the name.", () => api.DELETE("/api/personas", named(name))),
  ];
}

function editPersona(old?: Persona) {
  return edit({
    title: old?.name ?? "New persona",
    values: { name: "", description: "", ...old },
    Body: ({ text }) => (
      <>
        {!old && <TextField label="Name" required autofocus {...text("name")} />}
        <TextArea label="Description" autofocus={!!old} {...text("description")} />
      </>
    ),
    save: (body) => old ? api.PATCH("/api/personas", { body }) : api.POST("/api/personas", { body }),
  });
}
