/** A name's initial, in a colour that the name always has. */
export function Avatar({ name }: { name: string }) {
  const letters = [...name];
  const hue = letters.reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  return (
    <span class="avatar" style={{ "--hue": String(hue) }} aria-hidden="true">
      {letters[0]?.toUpperCase()}
    </span>
  );
}
