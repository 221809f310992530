import { userEmail } from "../account/session.ts";
import { allPages, api, got } from "../api/client.ts";
import { saveFile } from "../kit/files.ts";
import { BELONGINGS, Family } from "./Family.ts";
import { storedFamily } from "./moving.ts";
import type { PrivateLibrary } from "./PrivateLibrary.ts";
import { conversationOf, exportFile, FROM_BROWSER, withParts } from "./records.ts";
import { localLibrary, privateLibrary } from "./switching.ts";

/** Every chat of this mode, also one that could not be saved, and its belongings. A private mode needs no server. */
export async function exportAll() {
  const library = privateLibrary.peek();
  const recordIds = new Map(
    (await localLibrary.peek()?.store.rows().catch(() => []))?.map((row) => [row.chat_id, row.id]),
  );
  // If the browser's store cannot be read, the chats in this tab must still get out.
  const belongings = library ? await library.belongings().catch(() => undefined) : await storedBelongings();
  const records: Blob[] = [];
  for await (const family of library ? privateFamilies(library) : storedFamilies()) {
    for (const id of family.chatIds) {
      records.push(withParts(family, conversationOf(family, id, recordIds.get(id)), belongings));
    }
  }
  if (!records.length && !belongings?.parts.size) throw new Error("There is no chat to export.");
  const file = exportFile(records, library ? FROM_BROWSER : { user_email: userEmail() }, belongings);
  saveFile(file.name, file);
}

async function* privateFamilies(library: PrivateLibrary): AsyncGenerator<Family> {
  const [unsaved, store] = [library.unsavedFamilies(), localLibrary.peek()?.store];
  yield* unsaved;
  if (!store) return;
  const rows = await store.rows().catch((failure) => unsaved.length ? [] : Promise.reject(failure));
  for (const id of new Set(rows.map((row) => row.family))) {
    if (!unsaved.some((family) => family.id === id)) yield store.read(id);
  }
}

async function storedBelongings(): Promise<Family> {
  return new Family(BELONGINGS, new Map(Object.entries(await got(api.GET("/api/belongings")))));
}

async function* storedFamilies(): AsyncGenerator<Family> {
  const chats = await allPages((offset, limit) =>
    got(api.GET("/api/chats", { params: { query: { offset, limit } } }))
  );
  const chatOfFamily = new Map(chats.map(({ family, id }) => [family, id]));
  for (const id of chatOfFamily.values()) yield storedFamily(id);
}
