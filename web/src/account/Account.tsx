import { api, got } from "../api/client.ts";
import { useRead } from "../api/useRead.ts";
import { Button } from "../kit/Button.tsx";
import { Dialog, showDialog } from "../kit/Dialog.tsx";
import { Notice } from "../kit/Notice.tsx";
import { attempt } from "../kit/toasts.tsx";
import { privateLibrary } from "../save/switching.ts";
import { session, signOut } from "./session.ts";

export function showAccount() {
  return showDialog((close) => <Account close={() => close()} />);
}

function Account({ close }: { close: () => void }) {
  const { data: usage, error } = useRead("library", () => got(api.GET("/api/usage")));
  const { user, can_sign_out } = session.value!;
  return (
    <Dialog title={`Signed in as ${user}`} onClose={close}>
      {error && <Notice kind="error">{error}</Notice>}
      {usage && (
        <dl class="usage stack">
          <Use
            name="Stored on the server"
            used={usage.storage_mb}
            limit={usage.limits.storage_mb}
            unit="MB"
          />
          <Use
            name="Model use today"
            used={usage.tokens_today}
            limit={usage.limits.tokens_per_day}
            unit="tokens"
          />
        </dl>
      )}
      {can_sign_out && (
        <>
          <p class="soft small">
            Signing out ends the Incognito chats of every tab. Local chats stay in this browser, and are
            listed for you alone.
          </p>
          {privateLibrary.value?.unsavedChats().length
            ? <Notice kind="error">This tab holds a chat that is saved nowhere.</Notice>
            : null}
          <div class="row end">
            <Button onClick={() => attempt(signOut)}>Sign out</Button>
          </div>
        </>
      )}
    </Dialog>
  );
}

function Use({ name, used, limit, unit }: { name: string; used: number; limit: number; unit: string }) {
  const shown = (number: number) => number.toLocaleString(undefined, { maximumFractionDigits: 1 });
  return (
    <div class="row">
      <dt class="grow">{name}</dt>
      <dd class="soft">{shown(used)}{limit ? ` of ${shown(limit)}` : ""} {unit}</dd>
    </div>
  );
}
