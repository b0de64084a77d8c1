import { boot } from "../../core/boot";
import { t } from "../../core/i18n";
import { useAction } from "../widgets/actions";
import { Problem } from "../widgets/Notice";

async function choose(click?: Event): Promise<void> {
  const language = (click?.currentTarget as HTMLButtonElement | undefined)?.value ?? "";
  const body = new URLSearchParams({ language, csrfmiddlewaretoken: boot.csrf_token });
  const response = await fetch(`${boot.base}/language`, { method: "POST", body }).catch(() => null);
  if (!response?.ok) throw new Error(t("The language could not be changed. Try again."));
  location.reload();
}

/** Buttons, since arrowing through radios would reload the page at each. */
export function LanguageChoice() {
  const { run, error } = useAction(choose);
  return (
    <>
      <h3>{t("Language")}</h3>
      <div class="buttons leading">
        {[["", t("Same as the browser")], ...boot.languages].map(([code, name]) => (
          <button
            key={code}
            type="button"
            class={code === boot.chosen_language ? "button primary" : "button"}
            lang={code || undefined}
            value={code}
            aria-pressed={code === boot.chosen_language}
            onClick={run}
          >
            {name}
          </button>
        ))}
      </div>
      <Problem text={error} />
    </>
  );
}
