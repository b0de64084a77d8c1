import { TriangleAlert } from "lucide";
import { t } from "../../../core/i18n";
import { Icon } from "../../widgets/Icon";
import type { Described } from "./installed";

export const byline = ({ manifest: { version, author } }: Described) =>
  author ? t("{version} · by {author}", { version, author }) : version;

/** What an extension can do. What is `added` comes first, marked as new. */
export function Claims({ of, added = [] }: { of: Described; added?: string[] }) {
  const kept = of.claims.filter((claim) => !added.includes(claim));
  return (
    <div class="claims">
      <ul>
        {added.map((claim) => (
          <li key={claim}>
            {claim} <span class="new">{t("New")}</span>
          </li>
        ))}
        {kept.map((claim) => (
          <li key={claim}>{claim}</li>
        ))}
        {of.claims.length === 0 && <li>{t("Nothing outside its own sandbox")}</li>}
      </ul>
      {of.warning && (
        <div class="notice warning">
          <Icon icon={TriangleAlert} />
          <p>{of.warning}</p>
        </div>
      )}
    </div>
  );
}
