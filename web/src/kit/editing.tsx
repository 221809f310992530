import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Dialog, showDialog } from "./Dialog.tsx";
import { Form } from "./Form.tsx";

type Keys<T, Value> = { [Key in keyof T]: T[Key] extends Value ? Key : never }[keyof T];

/** The values of a form, and the props that bind a kit control to each. */
export interface Fields<T> {
  values: T;
  set(changes: Partial<T>): void;
  text(name: Keys<T, string>): { value: string; onValue(value: string): void };
  flag(name: Keys<T, boolean>): { checked: boolean; onValue(value: boolean): void };
}

interface Editing<T> {
  title: string;
  submit?: string;
  wide?: boolean;
  values: T;
  /** A component, so it may use hooks. */
  Body: (fields: Fields<T>) => ComponentChildren;
  /** `changed` has only what the person changed, so that saving undoes nothing that was done elsewhere. */
  save: (values: T, changed: Partial<T>) => unknown;
}

/** A form in a dialog. It has its own copy of the values, which no live update touches. */
export function edit<T extends object>(editing: Editing<T>): Promise<void> {
  return showDialog((close) => <Editor {...editing} close={() => close()} />);
}

function Editor<T extends object>(
  { title, submit = "Save", wide, values: initial, Body, save, close }: Editing<T> & { close: () => void },
) {
  const changed = useSignal<Partial<T>>({});
  const values = { ...initial, ...changed.value };
  const set = (changes: object) => changed.value = { ...changed.value, ...changes };
  const bound = (name: keyof T) => ({ onValue: (value: unknown) => set({ [name]: value }) });

  async function onSubmit() {
    await save(values, changed.value);
    close();
  }

  return (
    <Dialog title={title} wide={wide} onClose={close}>
      <Form submit={submit} onSubmit={onSubmit}>
        <Body
          values={values}
          set={set}
          text={(name) => ({ value: values[name] as string, ...bound(name) })}
          flag={(name) => ({ checked: values[name] as boolean, ...bound(name) })}
        />
      </Form>
    </Dialog>
  );
}

/** What a person typed with commas between. Undefined stays so, for a field that was not changed. */
export function listed(text: string | undefined): string[] | undefined {
  return text?.split(",").map((part) => part.trim()).filter(Boolean);
}

export function toggled<T>(list: readonly T[], item: T, wanted: boolean): T[] {
  return [...list.filter((other) => other !== item), ...wanted ? [item] : []];
}
