import type { ComponentChildren } from "preact";
import { classes } from "./classes.ts";

export function Notice({ kind, children }: { kind?: "error" | "success"; children: ComponentChildren }) {
  return <div class={classes("notice", kind)} role={kind === "error" ? "alert" : "status"}>{children}</div>;
}
