import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { disconnect } from "../../../bus/socket";
import { ApiError, api } from "../../../core/api";
import { boot } from "../../../core/boot";
import { t } from "../../../core/i18n";
import { forget, keysUnder } from "../../../core/storage";
import { bind, useAction } from "../../widgets/actions";
import { Field } from "../../widgets/Field";
import { Dialog } from "../../widgets/Modal";
import { Problem } from "../../widgets/Notice";

type Proof = "password" | "username";

const PASSWORD = { type: "password", autocomplete: "current-password" } as const;
const NAME = { type: "text", autocomplete: "off" } as const;

function forgetAll(): void {
  for (const key of keysUnder("")) forget(key);
}

export function DeleteAccount({ onClose }: { onClose(): void }) {
  const proof = useSignal<Proof>("password");
  const typed = useSignal("");
  const load = useAction(async () => {
    proof.value = (await api<{ asks_for: Proof }>("GET", "/me/deletion")).asks_for;
  });
  useEffect(() => void load.run(), []);
  const leave = useAction(async () => {
    // The server closes the socket first, which may lead to the sign-in page before this answers.
    addEventListener("pagehide", forgetAll);
    await api("POST", "/me/deletion", { [proof.value]: typed.value }).catch((error) => {
      if (error instanceof ApiError && error.status) removeEventListener("pagehide", forgetAll);
      throw error;
    });
    disconnect();
    location.assign(`${boot.base}/login`);
  });
  const isPassword = proof.value === "password";
  return (
    <Dialog label={t("Delete your account?")} keepOpen onClose={onClose}>
      <form class="dialog-body stack" onSubmit={leave.run}>
        <p>
          {t(
            "All chats, files, shared links, personas, extensions and API tokens of {name} will be deleted. This cannot be undone.",
            { name: boot.user.username },
          )}
        </p>
        <Field label={isPassword ? t("Your password") : t("Your user name")}>
          {(control) => (
            <input
              required
              autofocus
              {...(isPassword ? PASSWORD : NAME)}
              {...control}
              {...bind(typed)}
            />
          )}
        </Field>
        <Problem text={leave.error ?? load.error} />
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            {t("Cancel")}
          </button>
          <button type="submit" class="button danger" aria-disabled={leave.busy}>
            {leave.busy ? t("Deleting…") : t("Delete everything")}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
