import { findModel, models } from "../../chat/models";

interface Props {
  /** It stays on offer even if it has gone, or saving the form would change it. */
  saved?: string | null;
  withPersonas?: boolean;
}

export function ModelOptions({ saved, withPersonas }: Props) {
  const offered = models.value.filter(({ persona }) => withPersonas || !persona);
  const ids = [...(saved && !findModel(saved) ? [saved] : []), ...offered.map(({ id }) => id)];
  return ids.map((id) => (
    <option key={id} value={id}>
      {id}
    </option>
  ));
}
