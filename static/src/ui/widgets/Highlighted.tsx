/** Every second piece is marked. */
export function Highlighted({ pieces }: { pieces: string[] }) {
  return pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));
}
