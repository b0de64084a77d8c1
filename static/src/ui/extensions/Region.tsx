import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Placement, place, replacementOf } from "../../extensions/contributions";
import { Slot } from "./Slot";

/** True inside the chat panel of a mode. A node can be in one place only, so regions are empty there. */
export const InPanel = createContext(false);

const keys = new WeakMap<Placement, number>();
let nextKey = 0;

function keyOf(placement: Placement): number | undefined {
  if (!keys.has(placement)) keys.set(placement, nextKey++);
  return keys.get(placement);
}

export function Injected({ region, messageId }: { region: string; messageId?: string }) {
  if (useContext(InPanel)) return null;
  const placements = place("inject", region, messageId).all.value;
  const ordered = placements.toSorted((a, b) => a.extension.localeCompare(b.extension));
  return (
    <>
      {ordered.map((placement) => (
        <Slot key={keyOf(placement)} placement={placement} class="injected" />
      ))}
    </>
  );
}

/** A region's own content stays mounted while it is replaced, and so keeps its state and scroll position. */
export function Region({ name, children }: { name: string; children?: ComponentChildren }) {
  const replacement = useContext(InPanel) ? undefined : replacementOf(name);
  return (
    <>
      <div class="own" hidden={!!replacement}>
        {children}
      </div>
      {replacement && <Slot placement={replacement} class="replacing" />}
      <Injected region={name} />
    </>
  );
}
