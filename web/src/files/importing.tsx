import { api, got } from "../api/client.ts";
import { config } from "../api/config.ts";
import { transport } from "../api/transport.ts";
import { Button } from "../kit/Button.tsx";
import { Dialog, showDialog } from "../kit/Dialog.tsx";
import { pickFiles, pickFolder } from "../kit/files.ts";
import { Notice } from "../kit/Notice.tsx";
import { attempt } from "../kit/toasts.tsx";
import { count } from "../kit/wording.ts";
import { narrow } from "../shell/layout.ts";
import { memoryTab, openChat } from "../shell/route.ts";
import { ImportReport } from "./ImportReport.tsx";

const LONGEST_POOL = 100;

/** A browser's picker takes either files or a folder, so this asks which. */
export async function offerImport() {
  const pick = await showDialog<() => Promise<File[]>>((close) => (
    <Dialog
      title="Import"
      onClose={() => close()}
    >
      <p class="soft">
        Chats, character cards, lorebooks, exports of ChatGPT or Claude, zips, or a whole SillyTavern folder.
      </p>
      <div class="row end wrap">
        <Button onClick={() => close(pickFolder)}>Choose a folder…</Button>
        <Button kind="primary" autofocus onClick={() => close(pickFiles)}>Choose files…</Button>
      </div>
    </Dialog>
  ));
  if (pick) await attempt(async () => importFiles(await pick()));
}

export async function pickAndImport() {
  await attempt(async () => importFiles(await pickFiles()));
}

/** Imports, and shows what came in and what did not. */
export async function importFiles(given: File[]) {
  const files = await worthSending(given);
  if (!files.length) return;
  const report = upload(files);
  showDialog((close) => {
    report.then(() => close(), () => close());
    return (
      <Dialog title="Import" onClose={() => close()}>
        <Notice>Reading {files.length === 1 ? files[0]!.name : count(files.length, "file")}…</Notice>
        <progress class="importing" aria-label="Importing" />
      </Dialog>
    );
  });
  const done = await report;
  const pool = [...files[0]!.name.replace(/\/.*|(?<=\S)\.\w+$/, "")].slice(0, LONGEST_POOL).join("");
  const mayPool = transport.value.saveMode === "server" && done.chats.length > 1;
  const join = mayPool ? () => upload(files, { pool }) : undefined;
  await showDialog((close) => <ImportReport report={done} join={join} close={() => close()} />);
}

/** A program's folder has more clutter than an upload holds. Of a key file only the name travels, for the report. */
async function worthSending(files: File[]): Promise<File[]> {
  const { unopened } = config.peek() ?? await got(api.GET("/api/config"));
  const clutter = new RegExp(`^(?:${unopened.clutter})$`);
  const keys = new RegExp(`^(?:${unopened.key_files})$`, "i");
  return files.filter(({ name }) => !name.split("/").slice(1).some((part) => clutter.test(part)))
    .map((file) => keys.test(file.name.split("/").at(-1)!) ? new File([], file.name) : file);
}

export async function openExample() {
  const story = await (await fetch("/static/example.json")).blob();
  const file = new File([story], "The Salt Road.json");
  // Paused, or a model would spend money on a story that is not the user's.
  const { chats: [chat], warnings } = await upload([file], { paused: true });
  if (!chat?.id) throw new Error(warnings[0]);
  openChat(chat.id);
  if (!narrow.value) memoryTab.value = "story";
}

export function upload(files: File[], query: { paused?: boolean; pool?: string } = {}) {
  const form = new FormData();
  for (const file of files) form.append("files", file, file.name);
  return got(api.POST("/api/import", { params: { query }, body: { files: [] }, bodySerializer: () => form }));
}
