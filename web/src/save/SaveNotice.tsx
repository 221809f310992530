import { useRead } from "../api/useRead.ts";
import { titleOf } from "../chat/titles.ts";
import { Button } from "../kit/Button.tsx";
import { Dialog, showDialog } from "../kit/Dialog.tsx";
import { Menu } from "../kit/Menu.tsx";
import { attempt } from "../kit/toasts.tsx";
import { count } from "../kit/wording.ts";
import { narrow } from "../shell/layout.ts";
import { chatId, openChat } from "../shell/route.ts";
import { exportAll } from "./exporting.ts";
import { ABOUT, PROVIDER_SEES } from "./modes.ts";
import type { PrivateLibrary } from "./PrivateLibrary.ts";
import { localLibrary, privateLibrary } from "./switching.ts";

/** Under the header in a private mode: what it promises, and when it cannot keep that promise. */
export function SaveNotice() {
  const library = privateLibrary.value;
  if (!library) return null;
  if (library.trouble.value) {
    return (
      <div class="save-notice failing row wrap" role="alert">
        <span>
          <strong>Not saved.</strong> {library.trouble.value} Export before you close this tab.
        </span>
        <Button small onClick={() => attempt(exportAll)}>Export</Button>
        <Button small onClick={() => localLibrary.value?.saved()}>Try again</Button>
      </div>
    );
  }
  // The first page and the switch have said it all. Over a phone's chat stays only the warning of a loss.
  const brief = narrow.value && chatId.value;
  if (brief && library.saveMode === "local") return null;
  return (
    <div class="save-notice row wrap">
      <span>
        {ABOUT[library.saveMode].promise} {!brief && (
          <>
            {PROVIDER_SEES}{" "}
            <button type="button" class="link" onClick={() => explain(library.saveMode)}>
              What is kept?
            </button>
          </>
        )}
      </span>
      {library.saveMode === "none" && <OtherChats library={library} />}
    </div>
  );
}

/** Incognito lists nothing in the sidebar, but going to the start must not lose a chat. */
function OtherChats({ library }: { library: PrivateLibrary }) {
  const held = useRead("chats", () => Promise.resolve(library.unsavedChats())).data ?? [];
  const others = held.filter(({ id }) => id !== chatId.value);
  if (!others.length) return null;
  const items = () => others.map((chat) => ({ label: titleOf(chat), run: () => openChat(chat.id) }));
  return (
    <Menu small icon="down" label="Chats that this tab still holds" items={items}>
      {count(others.length, chatId.value ? "other chat" : "chat")} in this tab
    </Menu>
  );
}

function explain(mode: "none" | "local") {
  const where = mode === "none" ? "in this tab, until you close or reload it" : "in this browser";
  showDialog((close) => (
    <Dialog title={ABOUT[mode].label} onClose={() => close()}>
      <p>Your chats, their memory and all that you import are kept {where}.</p>
      <p>
        You can use the settings, characters and lorebooks that you have on the server. What you change or add
        now is kept with these chats, and the server's stay as they are. Only connections are always saved on
        the server.
      </p>
      <p>The server works on a chat in its memory, and writes none of it down. {PROVIDER_SEES}</p>
      {mode === "local" && <p>Clearing this site's data deletes these chats, so export those that matter.</p>}
    </Dialog>
  ));
}
