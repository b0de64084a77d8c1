/** What a person wrote. */
export function Bubble({ text }: { text: string }) {
  if (!text) return null;
  return (
    <div class="bubble" dir="auto">
      {text}
    </div>
  );
}
