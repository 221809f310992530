import type { Message } from "../api/types.ts";
import type { Reply } from "../chat/replies.ts";
import { isEmbedded, withActionClosed } from "../prose/markdown.ts";
import { Prose } from "../prose/Prose.tsx";

export function MessageBody({ message, reply }: { message: Message; reply?: Reply }) {
  const { text, reasoning } = reply?.words.value ?? message;
  return (
    <>
      {reasoning && <Folded label={reply && !text ? "Thinking…" : "Reasoning"} text={reasoning} />}
      {text ? <Prose text={reply ? withActionClosed(text) : text} /> : reply && (
        <div>
          <span class="waiting" />
        </div>
      )}
      {message.tool_calls.length > 0 && (
        <Folded label="Tool calls" text={JSON.stringify(message.tool_calls, null, 2)} />
      )}
      {message.images.length > 0 && (
        <div class="message-pictures row wrap">
          {message.images.map((picture, nth) =>
            isEmbedded(picture)
              ? <img key={nth} src={picture} alt={`Picture ${nth + 1} of this message`} />
              : <span key={nth} class="badge" title={picture}>A picture that is kept elsewhere</span>
          )}
        </div>
      )}
    </>
  );
}

function Folded({ label, text }: { label: string; text: string }) {
  return (
    <details class="reasoning">
      <summary>{label}</summary>
      <p class="verbatim">{text}</p>
    </details>
  );
}
