import { useSignal } from "@preact/signals";
import { Dialog, showDialog } from "../kit/Dialog.tsx";
import { Tabs } from "../kit/Tabs.tsx";
import { Characters } from "./Characters.tsx";
import { Connections } from "./Connections.tsx";
import { Groups } from "./Groups.tsx";
import { Lorebooks } from "./Lorebooks.tsx";
import { MemorySettings } from "./MemorySettings.tsx";
import { Personas } from "./Personas.tsx";
import { Profiles } from "./Profiles.tsx";

const TABS = [
  { id: "connections", label: "Connections" },
  { id: "characters", label: "Characters" },
  { id: "personas", label: "Personas" },
  { id: "groups", label: "Groups" },
  { id: "lorebooks", label: "Lorebooks" },
  { id: "memory", label: "Memory" },
  { id: "profiles", label: "Profiles" },
] as const;

type SettingsTab = typeof TABS[number]["id"];

export function openSettings(tab: SettingsTab = "connections") {
  return showDialog((close) => <Settings first={tab} close={() => close()} />);
}

function Settings({ first, close }: { first: SettingsTab; close: () => void }) {
  const tab = useSignal(first);
  const profile = useSignal<string | null>(null);

  function openProfile(name: string) {
    profile.value = name;
    tab.value = "memory";
  }

  const views = {
    connections: <Connections />,
    characters: <Characters />,
    personas: <Personas />,
    groups: <Groups />,
    lorebooks: <Lorebooks />,
    memory: <MemorySettings chosen={profile} />,
    profiles: <Profiles open={openProfile} />,
  };
  return (
    <Dialog wide title="Settings" onClose={close}>
      <div class="settings">
        <Tabs label="Settings" tabs={TABS} selected={tab.value} onSelect={(id) => tab.value = id}>
          {views[tab.value]}
        </Tabs>
      </div>
    </Dialog>
  );
}
