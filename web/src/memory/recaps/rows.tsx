import { api, got } from "../../api/client.ts";
import type { paths } from "../../api/schema.ts";
import type { Schema } from "../../api/types.ts";
import { classes } from "../../kit/classes.ts";
import { Flagged } from "../Lines.tsx";

type Parameters = paths["/api/chats/{chat_id}/recaps/{of}"]["get"]["parameters"];

export type Of = Parameters["path"]["of"];
export type Query = NonNullable<Parameters["query"]>;
export type Row = Schema["RecapRow"];

const MARKS: Record<
  Exclude<Row["marks"][number], "flagged">,
  [label: string, meaning: string, tone?: string]
> = {
  failed: ["Failed", "The model could not write it", "bad"],
  edited: ["Edited", "It has words of yours"],
  pinned: ["Pinned", "The model always gets it"],
  excluded: ["Excluded", "It is left out of memory"],
  queued: ["Queued", "The model will write it again"],
  open: ["Now", "This scene has not ended yet", "accent"],
};

export function findRecaps(chat_id: string, of: Of, query: Query) {
  return got(api.GET("/api/chats/{chat_id}/recaps/{of}", { params: { path: { chat_id, of }, query } }));
}

export function Marks({ row }: { row: Row }) {
  return (
    <>
      {row.marks.map((mark) => {
        if (mark === "flagged") return <Flagged key={mark} />;
        const [label, meaning, tone] = MARKS[mark];
        return <span key={mark} class={classes("badge", tone)} title={meaning}>{label}</span>;
      })}
    </>
  );
}
