import { connectModel } from "../welcome/ConnectModel.tsx";

export type SettingsTab = "connections" | "characters" | "personas";

export function openSettings(_tab?: SettingsTab) {
  return connectModel();
}
