/** Not `crypto.randomUUID`, which a page that came over plain HTTP from another computer lacks. */
export function randomId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36);
}
