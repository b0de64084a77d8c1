/** The sections of the settings dialog. `?settings=ID` in the address opens one. */

import type { FunctionComponent } from "preact";
import { boot } from "../../core/boot";
import { t } from "../../core/i18n";
import { SharedLinks } from "../../sharing/Links";
import { drawerOpen, type SettingsTab, settingsTab } from "../state";
import { YourData } from "./data/YourData";
import { Extensions } from "./extensions/Extensions";
import { General } from "./General";
import { Personas } from "./personas/Personas";
import { Providers } from "./providers/Providers";
import { Shortcuts } from "./Shortcuts";
import { Titles } from "./Titles";
import { Tokens } from "./Tokens";
import { Usage } from "./usage/Usage";

interface Section {
  id: SettingsTab;
  label: string;
  /** What is set there, for search to find. */
  topics: string;
  Panel: FunctionComponent;
  admins?: true;
}

const SECTIONS: Section[] = [
  {
    id: "general",
    label: t("General"),
    topics: t("Theme, light or dark mode, language, password, sign out, administration, licences"),
    Panel: General,
  },
  {
    id: "shortcuts",
    label: t("Shortcuts"),
    topics: t("Keyboard shortcuts, hotkeys"),
    Panel: Shortcuts,
  },
  {
    id: "personas",
    label: t("Personas"),
    topics: t("Custom assistants, system prompts, presets"),
    Panel: Personas,
  },
  {
    id: "usage",
    label: t("Usage"),
    topics: t("Cost, spending, tokens used, budgets, limits"),
    Panel: Usage,
  },
  {
    id: "extensions",
    label: t("Extensions"),
    topics: t("Install plugins, tools, MCP servers, permissions"),
    Panel: Extensions,
  },
  {
    id: "tokens",
    label: t("API tokens"),
    topics: t("API keys for scripts and other programs"),
    Panel: Tokens,
  },
  {
    id: "links",
    label: t("Shared links"),
    topics: t("Sharing, public links, revoke"),
    Panel: SharedLinks,
  },
  {
    id: "data",
    label: t("Your data"),
    topics: t("Import, export, download, backup, delete account"),
    Panel: YourData,
  },
  {
    id: "providers",
    label: t("Providers"),
    topics: t("Models, API keys, connections, fallbacks"),
    Panel: Providers,
    admins: true,
  },
  {
    id: "titles",
    label: t("Chat titles"),
    topics: t("The model that names new chats"),
    Panel: Titles,
    admins: true,
  },
];

export const sections = () =>
  SECTIONS.filter(({ admins }) => !admins || boot.user.role === "admin");

export function openSettings(tab: SettingsTab): void {
  drawerOpen.value = false;
  settingsTab.value = tab;
}

export function followSettingsLink(): void {
  const linked = new URLSearchParams(location.search).get("settings");
  if (linked !== null) openSettings(sections().find(({ id }) => id === linked)?.id ?? "general");
  settingsTab.subscribe((tab) => {
    const url = new URL(location.href);
    if (url.searchParams.get("settings") === tab) return;
    if (tab) url.searchParams.set("settings", tab);
    else url.searchParams.delete("settings");
    history.replaceState(null, "", url);
  });
}
