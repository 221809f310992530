import { api, got, ofChat } from "../api/client.ts";
import type { Chat } from "../api/types.ts";
import { useRead } from "../api/useRead.ts";
import { IconButton } from "../kit/Button.tsx";
import { Tabs } from "../kit/Tabs.tsx";
import { Prose } from "../prose/Prose.tsx";
import { memoryTab } from "../shell/route.ts";

export function MemoryPanel({ chat }: { chat: Chat }) {
  const story = useRead(
    { chat: chat.id },
    () => got(api.GET("/api/chats/{chat_id}/story", { params: ofChat(chat.id) })),
  );
  return (
    <>
      <header class="header row">
        <h2 class="grow">Memory</h2>
        <IconButton icon="close" label="Close the memory panel" onClick={() => memoryTab.value = null} />
      </header>
      <Tabs
        label="Memory"
        tabs={[{ id: "story", label: "Story" }]}
        selected="story"
        onSelect={(id) => memoryTab.value = id}
      >
        <Prose class="compact" text={story.data?.text ?? ""} />
      </Tabs>
    </>
  );
}
