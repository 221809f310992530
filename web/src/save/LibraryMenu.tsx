import { showAccount } from "../account/Account.tsx";
import { session } from "../account/session.ts";
import { transport } from "../api/transport.ts";
import { Menu } from "../kit/Menu.tsx";
import { deleteAll } from "./deleting.ts";
import { exportAll } from "./exporting.ts";

export function LibraryMenu() {
  const user = session.value?.user;
  return (
    <Menu
      icon={user ? "person" : "more"}
      label={user ? "Account and export" : "More"}
      items={() => [
        { label: "Export all chats", icon: "download", run: exportAll },
        transport.value.saveMode !== "none" &&
        { label: "Delete all chats…", icon: "trash", danger: true, run: deleteAll },
        !!user && { label: `${user}: usage and sign-out…`, icon: "person", run: showAccount },
      ]}
    />
  );
}
