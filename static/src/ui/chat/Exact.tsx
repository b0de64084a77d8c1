import { exposeUnseen } from "../../core/text";
import { Highlighted } from "../widgets/Highlighted";

/** Text in which nothing can hide. */
export const Exact = ({ text }: { text: string }) => <Highlighted pieces={exposeUnseen(text)} />;

export function Arguments({ args }: { args: unknown }) {
  return (
    <pre class="exact">
      <Exact text={typeof args === "string" ? args : JSON.stringify(args, null, 2)} />
    </pre>
  );
}
