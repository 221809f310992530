const DAY = 86_400_000;
const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const DATE = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const DATE_AND_YEAR = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** "1 message", "1,204 messages". */
export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString()} ${number === 1 ? one : many}`;
}

/** The time of day for today, else the date. */
export function when(moment: string): string {
  const date = new Date(moment);
  if (daysAgo(moment) === 0) return CLOCK.format(date);
  return (date.getFullYear() === new Date().getFullYear() ? DATE : DATE_AND_YEAR).format(date);
}

export function daysAgo(moment: string): number {
  return Math.round((new Date().setHours(0, 0, 0, 0) - new Date(moment).setHours(0, 0, 0, 0)) / DAY);
}
