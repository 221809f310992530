/** Where an arrow key, Home or End leads among `count` things, or undefined for any other key. */
export function rove(key: string, at: number, count: number, axis: "across" | "down"): number | undefined {
  const [back, forward] = axis === "across" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  if (key === back) return (at + count - 1) % count;
  if (key === forward) return (at + 1) % count;
  if (key === "Home") return 0;
  if (key === "End") return count - 1;
}
