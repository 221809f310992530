import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Message } from "../api/types.ts";
import { Button } from "../kit/Button.tsx";
import { Checkbox } from "../kit/Field.tsx";
import { editingKeys, Form } from "../kit/Form.tsx";
import { useGrowth } from "../kit/useGrowth.ts";
import { editIn, type MessageActions } from "./actions.ts";

export function MessageEditor(
  { chatId, message, actions }: { chatId: string; message: Message; actions: MessageActions },
) {
  const editing = editIn(chatId);
  const { text: draft, swipe } = editing.value!;
  const minor = useSignal(false);
  const box = useRef<HTMLTextAreaElement>(null);
  useGrowth(box, draft.value);
  useLayoutEffect(() => {
    box.current!.focus();
    box.current!.setSelectionRange(draft.value.length, draft.value.length);
  }, []);

  const close = () => editing.value = null;

  async function save() {
    if (draft.value !== message.text) {
      await actions.change({ selected: swipe, text: draft.value, minor: minor.value });
    }
    close();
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
      <Button kind="quiet" onClick={close}>Cancel</Button>
    </>
  );
  return (
    <div class="message-editor" onKeyDown={editingKeys(close)}>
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
