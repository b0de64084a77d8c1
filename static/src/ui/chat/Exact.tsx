import { exposeUnseen } from "../../core/text";

export const marked = (pieces: string[]) =>
  pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));

/** Text in which nothing can hide. */
export const Exact = ({ text }: { text: string }) => <>{marked(exposeUnseen(text))}</>;

export function Arguments({ args }: { args: unknown }) {
  return (
    <pre class="exact">
      <Exact text={typeof args === "string" ? args : JSON.stringify(args, null, 2)} />
    </pre>
  );
}
