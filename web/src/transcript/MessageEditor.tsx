import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Message } from "../api/types.ts";
import { Button } from "../kit/Button.tsx";
import { Checkbox } from "../kit/Field.tsx";
import { Form } from "../kit/Form.tsx";
import { useGrowth } from "../kit/useGrowth.ts";
import { editing, type MessageActions } from "./actions.ts";

export function MessageEditor({ message, actions }: { message: Message; actions: MessageActions }) {
  const { text: draft, swipe } = editing.value!;
  const minor = useSignal(false);
  const box = useRef<HTMLTextAreaElement>(null);
  useGrowth(box, draft.value);
  useLayoutEffect(() => {
    box.current!.focus();
    box.current!.setSelectionRange(draft.value.length, draft.value.length);
  }, []);

  async function save() {
    if (draft.value !== message.text) {
      await actions.change({ selected: swipe, text: draft.value, minor: minor.value });
    }
    editing.value = null;
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") editing.value = null;
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.current!.form!.requestSubmit();
    else return;
    event.preventDefault();
  }

  const beside = (
    <>
      <div class="grow soft small">
        <Checkbox
          label="Minor edit: keep its memory"
          checked={minor.value}
          onValue={(value) => minor.value = value}
        />
      </div>
      <Button kind="quiet" onClick={() => editing.value = null}>Cancel</Button>
    </>
  );
  return (
    <div class="message-editor" onKeyDown={onKeyDown}>
      <Form submit="Save" onSubmit={save} actions={beside}>
        <textarea
          autocomplete="off"
          ref={box}
          class="input"
          aria-label="Message text"
          dir="auto"
          value={draft.value}
          onInput={(event) => draft.value = event.currentTarget.value}
        />
      </Form>
    </div>
  );
}
