import type { Signal } from "@preact/signals";
import { config } from "../api/config.ts";
import { link } from "../api/socket.ts";
import { setTrouble, troubleIn } from "../chat/replies.ts";
import { play, unconfirmed } from "../chat/turns.ts";
import { Button, IconButton } from "../kit/Button.tsx";
import { classes } from "../kit/classes.ts";
import { connectModel } from "../settings/ConnectModel.tsx";

export function TroubleNotice({ chatId }: { chatId: string }) {
  const trouble = troubleIn(chatId).value;
  if (!trouble) return null;
  const noModel = trouble.type === "no_model";
  const mended = noModel && Boolean(config.value?.model);
  const words = mended
    ? "A model is connected."
    : noModel
    ? "There is no model to reply yet."
    : trouble.message;
  return (
    <div class={classes("notice row", !noModel && trouble.type !== "cut_off" && "error")} role="alert">
      <span class="grow">{words}</span>
      {noModel && !mended && <Button small kind="primary" onClick={connectModel}>Connect one</Button>}
      {mended && (
        <Button small kind="primary" onClick={() => play(chatId, { kind: "regenerate" })}>
          Ask for the reply
        </Button>
      )}
      {trouble.again && (
        <Button small onClick={() => play(chatId, { kind: trouble.again })}>
          Try again
        </Button>
      )}
      <IconButton small icon="close" label="Dismiss" onClick={() => setTrouble(chatId)} />
    </div>
  );
}

export function Unsent({ chatId }: { chatId: string }) {
  const turn = link.value === "lost" && unconfirmed.value.find((turn) => turn.chatId === chatId);
  if (!turn) return null;
  return (
    <p class="notice soft clip" role="status">
      Waiting to send{turn.asked.content && `: ${turn.asked.content}`}
    </p>
  );
}

export function CommandOutput({ output }: { output: Signal<string> }) {
  if (!output.value) return null;
  return (
    <div class="notice command-output row" role="status">
      <pre class="grow verbatim" tabIndex={0}>{output}</pre>
      <IconButton small icon="close" label="Dismiss" onClick={() => output.value = ""} />
    </div>
  );
}
