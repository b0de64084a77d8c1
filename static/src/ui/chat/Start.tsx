import { signal } from "@preact/signals";
import { hasRealModel, models, selectedModel } from "../../chat/models";
import { boot } from "../../core/boot";
import { t, tx } from "../../core/i18n";
import { openChatId } from "../../core/router";
import { toolNames } from "../../extensions/offer";
import { ProviderForm } from "../settings/providers/ProviderForm";
import { focusComposer, settingsTab } from "../state";

const tryingLoopback = signal(false);
const needsProvider = () => boot.user.role === "admin" && !hasRealModel.value;

export const asksForKey = () => needsProvider() && !tryingLoopback.value && !openChatId.value;

/** What a chat shows before its first message. */
export function Start() {
  return <div class="scroller start">{asksForKey() ? <Welcome /> : <Greeting />}</div>;
}

function Welcome() {
  const tryLoopback = () => {
    tryingLoopback.value = true;
    focusComposer();
  };
  return (
    <section class="welcome">
      <h1>{t("Connect a model")}</h1>
      <p class="lead">
        {t("Paste a provider's key, or the address of a server that you run.")}
        {models.value.length > 0 && (
          <>
            {" "}
            {tx("No key yet? {link}, a built-in stand-in.", {
              link: (
                <button type="button" class="link" onClick={tryLoopback}>
                  {t("Try Loopback")}
                </button>
              ),
            })}
          </>
        )}
      </p>
      <div class="card">
        <ProviderForm onAdded={focusComposer} />
      </div>
    </section>
  );
}

function Greeting() {
  const openProviders = () => {
    settingsTab.value = "providers";
  };
  return (
    <section class="greeting">
      <span class="logo" />
      <h1>{t("What's on your mind?")}</h1>
      {selectedModel.value?.stand_in && (
        <p class="lead">
          {tx("Loopback repeats what you write. To see it use a tool, send {example}.", {
            example: <code>{"call TOOL {json}"}</code>,
          })}
          {toolNames.value.length > 0 &&
            ` ${t("Tools in this tab: {names}.", { names: toolNames.value.slice(0, 5).join(", ") })}`}
        </p>
      )}
      {needsProvider() && (
        <button type="button" class="button" onClick={openProviders}>
          {t("Connect a real model")}
        </button>
      )}
    </section>
  );
}
