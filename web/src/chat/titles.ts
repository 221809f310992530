/** SillyTavern names a chat by when it began: 2026-12-25@11h16m31s018ms, or once 2023-5-7 @9h 05m 31s 18ms. */
const STAMP = /(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?\d\d?s(?: ?\d+ms)?/;
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Such a stamp goes last, as a date, so that what tells chats apart is not cut off. The stored title stays. */
export function titleOf({ title, character }: { title: string; character?: string }): string {
  const stamp = STAMP.exec(title);
  if (!stamp) return title;
  const [year, month, ...rest] = stamp.slice(1).map(Number);
  const words = title.replace(STAMP, " - ").split(" - ").map((part) => part.trim()).filter(Boolean);
  const began = MOMENT.format(new Date(year!, month! - 1, ...rest));
  // A group's chats start with the stamp, where others have a name.
  const name = stamp.index === 0 && character && !title.includes(character) ? [character] : [];
  return [...name, ...words, began].join(" · ");
}
