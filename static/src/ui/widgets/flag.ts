import { useSignal } from "@preact/signals";

/** Something that is off at first, such as a dialog, with the handlers that switch it. */
export function useFlag() {
  const flag = useSignal(false);
  const set = (value: boolean) => {
    flag.value = value;
  };
  return {
    isOn: flag.value,
    on: () => set(true),
    off: () => set(false),
    toggle: () => set(!flag.value),
  };
}
