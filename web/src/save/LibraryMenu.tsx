import { showAccount } from "../account/Account.tsx";
import { session } from "../account/session.ts";
import { Menu } from "../kit/Menu.tsx";
import { exportAll } from "./exporting.ts";

export function LibraryMenu() {
  const user = session.value?.user;
  return (
    <Menu
      icon={user ? "person" : "more"}
      label={user ? "Account and export" : "More"}
      items={() => [
        { label: "Export all chats", icon: "download", run: exportAll },
        !!user && { label: `${user}: usage and sign-out…`, icon: "person", run: showAccount },
      ]}
    />
  );
}
