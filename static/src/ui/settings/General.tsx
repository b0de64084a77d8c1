import { ArrowUpRight } from "lucide";
import { disconnect } from "../../bus/socket";
import { outbox } from "../../chat/outbox";
import { boot } from "../../core/boot";
import { t, tn } from "../../core/i18n";
import { forget, keysUnder } from "../../core/storage";
import { setTheme, type Theme, theme } from "../../core/theme";
import { Icon } from "../widgets/Icon";
import { LanguageChoice } from "./LanguageChoice";

const THEMES: [Theme, string][] = [
  ["system", t("System")],
  ["light", t("Light")],
  ["dark", t("Dark")],
];

function leave(): void {
  disconnect();
  // What was typed or attached must not wait here for the next person at this computer.
  for (const key of [...keysUnder("draft"), ...keysUnder("outbox:")]) forget(key);
}

export function General() {
  const { base, user } = boot;
  const unsent = outbox.value.length;
  const licences = document.querySelector<HTMLLinkElement>("link[rel=license]")?.href;
  const links = [
    ...(user.role === "admin" ? [[t("Administration"), `${base}/admin/`]] : []),
    [t("API reference"), `${base}/api/v1/docs`],
    [t("Third-party licences"), licences],
  ];
  return (
    <>
      <h3 id="theme-label">{t("Theme")}</h3>
      <div class="segments" role="radiogroup" aria-labelledby="theme-label">
        {THEMES.map(([value, label]) => (
          <label key={value}>
            <input
              type="radio"
              name="theme"
              checked={theme.value === value}
              onChange={() => setTheme(value)}
            />
            {label}
          </label>
        ))}
      </div>
      <LanguageChoice />
      <h3>{t("Signed in as {name}", { name: user.username })}</h3>
      <form class="buttons leading" method="post" action={`${base}/logout`} onSubmit={leave}>
        <input type="hidden" name="csrfmiddlewaretoken" value={boot.csrf_token} />
        <a class="button" href={document.getElementById("app")?.dataset.passwordUrl}>
          {t("Change password")}
        </a>
        <a class="button" href={`${base}/two-step`}>
          {t("Two-step sign-in")}
        </a>
        <button type="submit" class="button">
          {t("Sign out")}
        </button>
      </form>
      {unsent > 0 && (
        <p class="hint">
          {tn(
            "Signing out discards {count} unsent message.",
            "Signing out discards {count} unsent messages.",
            unsent,
          )}
        </p>
      )}
      <ul class="rows links">
        {links.map(([label, href]) => (
          <li key={label}>
            <a class="row" href={href} target="_blank" rel="noopener">
              {label}
              <Icon icon={ArrowUpRight} />
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}
