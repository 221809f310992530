import { Button, IconButton } from "../kit/Button.tsx";
import { edit, type Fields } from "../kit/editing.tsx";
import { Checkbox, TextField } from "../kit/Field.tsx";

interface LoreType {
  name: string;
  guidance: string;
  constant: boolean;
}

/** The one setting that is a table. */
export function LoreTypes(
  { id, types, save }: { id: string; types: LoreType[]; save: (types: LoreType[]) => unknown },
) {
  const open = () =>
    edit({ title: "Types of lore", wide: true, values: { types }, Body, save: ({ types }) => save(types) });
  return (
    <div class="row wrap">
      {types.map(({ name }) => <span key={name} class="badge">{name}</span>)}
      <Button small id={id} onClick={open}>Edit…</Button>
    </div>
  );
}

function Body({ values: { types }, set }: Fields<{ types: LoreType[] }>) {
  return (
    <>
      {types.map((type, nth) => {
        const change = (changes: Partial<LoreType>) =>
          set({ types: types.with(nth, { ...type, ...changes }) });
        return (
          <div key={nth} class="lore-type">
            <TextField label="Name" required value={type.name} onValue={(name) => change({ name })} />
            <TextField
              label="What belongs to it"
              value={type.guidance}
              onValue={(guidance) => change({ guidance })}
            />
            <Checkbox
              label="Always sent"
              checked={type.constant}
              onValue={(constant) => change({ constant })}
            />
            <IconButton
              icon="trash"
              label={`Remove ${type.name}`}
              onClick={() => set({ types: types.toSpliced(nth, 1) })}
            />
          </div>
        );
      })}
      <Button
        icon="plus"
        onClick={() => set({ types: [...types, { name: "", guidance: "", constant: false }] })}
      >
        Add a type
      </Button>
    </>
  );
}
