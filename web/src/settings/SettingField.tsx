import { useSignal } from "@preact/signals";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Schema } from "../api/types.ts";
import { Button } from "../kit/Button.tsx";
import { classes } from "../kit/classes.ts";
import { messageOf } from "../kit/toasts.tsx";
import { LoreTypes } from "./LoreTypes.tsx";
import { choicesOf, spelledOut } from "./wording.ts";

/** The part of JSON schema that settings use. */
interface Values {
  type: "boolean" | "integer" | "number" | "string" | "array";
  enum?: string[];
  minimum?: number;
  maximum?: number;
}

interface Props {
  setting: Schema["SettingView"];
  /** Undefined while it follows the default. */
  own: unknown;
  /** Choices that the schema cannot know. */
  offered?: [value: string, label: string][];
  save: (value: unknown) => Promise<unknown>;
  reset: () => Promise<unknown>;
}

/** A choice is saved at once, and what is typed when its field is left. A refused value stays, with the reason. */
export function SettingField({ setting, own, offered, save, reset }: Props) {
  const id = useId();
  const draft = useSignal<string | null>(null);
  const error = useSignal("");
  const { type, enum: allowed, minimum, maximum } = setting.values as unknown as Values;
  const choices = offered ?? (allowed && choicesOf(allowed));
  const value = own ?? setting.default;
  const saved = type === "array" ? (value as string[]).join("\n") : String(value);
  const long = type === "array" || /_(prompt|template)$/.test(setting.name);
  const names = { id, "aria-describedby": `${id}-help`, "aria-invalid": error.value !== "" };

  // What was typed stays until the saved value has been read back, and longer if the typing has gone on.
  const sent = useRef<string | null>(null);
  useLayoutEffect(() => {
    if (draft.value === sent.current && !error.value) draft.value = null;
  }, [saved]);

  async function run(change: () => Promise<unknown>) {
    sent.current = draft.value;
    error.value = "";
    error.value = await change().then(() => "", messageOf);
  }

  function startOver() {
    draft.value = null;
    run(reset);
  }

  const typing = {
    class: "input",
    value: draft.value ?? saved,
    onInput: (event: Event) => draft.value = (event.target as HTMLInputElement).value,
    onChange: () => draft.value !== null && run(() => save(parsed(draft.value!, type))),
  };

  function control() {
    if (setting.name === "lore_types") return <LoreTypes id={id} types={value as never} save={save} />;
    if (type === "boolean") {
      return (
        <input
          {...names}
          type="checkbox"
          checked={value === true}
          onChange={() => run(() => save(!value))}
        />
      );
    }
    if (choices) {
      return (
        <select
          {...names}
          class="input"
          value={saved}
          onChange={({ currentTarget: { value } }) => run(() => save(value))}
        >
          {choices.map(([choice, label]) => <option key={choice} value={choice}>{label}</option>)}
        </select>
      );
    }
    if (long) return <textarea {...names} {...typing} spellcheck={false} />;
    if (type === "string") return <input {...names} {...typing} autocomplete="off" />;
    return (
      <input
        {...names}
        {...typing}
        type="number"
        min={minimum}
        max={maximum}
        step={type === "integer" ? 1 : "any"}
      />
    );
  }

  const label = spelledOut(setting.name);
  return (
    <div class={classes("setting", long && "long")}>
      <div>
        <div class="row">
          <label for={id}>{label}</label>
          {(own !== undefined || error.value) && (
            <Button
              small
              kind="quiet"
              icon="redo"
              aria-label={`Reset ${label}`}
              onClick={startOver}
            >
              Reset
            </Button>
          )}
        </div>
        <p id={`${id}-help`} class="soft small">
          {setting.help.split("`").map((part, nth) => nth % 2 ? <code key={nth}>{part}</code> : part)}
        </p>
      </div>
      {control()}
      {error.value && <p class="failure small" role="alert">{error.value}</p>}
    </div>
  );
}

/** What is no number goes as it is, for the server to refuse by name. */
function parsed(text: string, type: Values["type"]): unknown {
  if (type === "array") return text.split("\n").filter((line) => line.trim());
  return type === "string" || !text ? text : Number(text);
}
