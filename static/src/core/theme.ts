import { signal } from "@preact/signals";

export type Theme = "system" | "light" | "dark";

// base.html applies the stored choice before the first paint, on the sign-in pages too.
export const theme = signal((document.documentElement.dataset.theme ?? "system") as Theme);

export function setTheme(choice: Theme): void {
  theme.value = choice;
  document.documentElement.dataset.theme = choice;
  localStorage.setItem("switchboard:theme", choice);
}
