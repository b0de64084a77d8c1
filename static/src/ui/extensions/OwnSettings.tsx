import { useInstalled } from "../settings/extensions/installed";
import { SettingsForm } from "../settings/extensions/SettingsForm";
import { Problem } from "../widgets/Notice";

interface Props {
  id: string;
  /** The settings to show, or else all that the user can fill in. */
  names: unknown;
  onSaved(): void;
}

/** An extension's form from Settings, for its own set-up screen. */
export function OwnSettings({ id, names, onSaved }: Props) {
  const { items, error, reload } = useInstalled();
  const found = items?.find((each) => each.id === id);
  if (!found) return <Problem text={error} />;
  const shown = Object.entries(found.manifest.settings).filter(
    ([name]) => !Array.isArray(names) || names.includes(name),
  );
  const manifest = { ...found.manifest, settings: Object.fromEntries(shown) };
  return <SettingsForm extension={{ ...found, manifest }} reload={() => reload().then(onSaved)} />;
}
