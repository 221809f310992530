import { signal } from "@preact/signals";
import { type ComponentChildren, Fragment } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./Button.tsx";
import { classes } from "./classes.ts";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

/** Modal for as long as it is mounted. The browser traps the focus, and gives it back. */
export function Dialog({ title, onClose, wide, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    return () => dialog.close();
  }, []);
  return (
    <dialog ref={element} class={classes("dialog", wide && "wide")} aria-labelledby={id} onClose={onClose}>
      <header class="row">
        <h2 id={id} class="grow">{title}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

const shown = signal<{ key: symbol; view: ComponentChildren }[]>([]);

/** Shows a dialog from anywhere, and resolves with what it is closed with. */
export function showDialog<T = void>(
  draw: (close: (result?: T) => void) => ComponentChildren,
): Promise<T | undefined> {
  const key = Symbol();
  return new Promise((resolve) => {
    const view = draw((result) => {
      shown.value = shown.value.filter((dialog) => dialog.key !== key);
      resolve(result);
    });
    shown.value = [...shown.value, { key, view }];
  });
}

export function Dialogs() {
  return <>{shown.value.map(({ key, view }) => <Fragment key={key}>{view}</Fragment>)}</>;
}
