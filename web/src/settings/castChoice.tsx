import { cast } from "../api/cast.ts";
import { edit, toggled } from "../kit/editing.tsx";
import { Checkbox } from "../kit/Field.tsx";

/** Asks which characters something is for, and calls `change` for each that was ticked or unticked. */
export function chooseCast(
  title: string,
  before: string[],
  more: (string | undefined)[],
  change: (name: string, wanted: boolean) => Promise<unknown>,
) {
  const cards = cast.value?.characters.map(({ name }) => name) ?? [];
  const names = [...new Set([...before, ...more, ...cards])].filter((name): name is string => !!name);
  return edit({
    title,
    values: { chosen: before },
    Body: ({ values: { chosen }, set }) => (
      <div>
        {!names.length && <p class="empty">There are no characters yet.</p>}
        {names.map((name) => (
          <Checkbox
            key={name}
            label={name}
            checked={chosen.includes(name)}
            onValue={(wanted) => set({ chosen: toggled(chosen, name, wanted) })}
          />
        ))}
      </div>
    ),
    async save({ chosen }) {
      for (const name of names) {
        if (chosen.includes(name) !== before.includes(name)) await change(name, chosen.includes(name));
      }
    },
  });
}
