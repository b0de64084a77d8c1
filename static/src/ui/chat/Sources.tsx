import { t } from "../../core/i18n";
import type { Part } from "../../core/types";

/** The pages that an answer's tools have read or found. */
export function Sources({ parts }: { parts: Part[] }) {
  const all = parts.flatMap((part) => (part.type === "tool_call" ? part.sources : []));
  const byUrl = new Map(
    all.filter(({ url }) => /^https?:\/\/./i.test(url)).map((source) => [source.url, source]),
  );
  if (byUrl.size === 0) return null;
  return (
    <ol class="sources" aria-label={t("Sources")}>
      {[...byUrl.values()].map(({ url, title }) => (
        <li key={url}>
          <a href={url} title={url} target="_blank" rel="noopener noreferrer">
            <span class="truncate">{title || url}</span>
            {/* A title can claim anything, so the host is always shown. */}
            <span class="hint truncate">
              {Object.assign(document.createElement("a"), { href: url }).host}
            </span>
          </a>
        </li>
      ))}
    </ol>
  );
}
