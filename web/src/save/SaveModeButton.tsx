import { Icon } from "../kit/Icon.tsx";

export function SaveModeButton() {
  return (
    <span class="badge">
      <Icon name="cloud" />Saved to Server
    </span>
  );
}
