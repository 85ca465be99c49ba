const RELATIVE = new Intl.RelativeTimeFormat('en');
const LIST = new Intl.ListFormat('en');
const MINUTE_MS = 60_000;

export function relativeTime(fromNowMs: number): string {
  const minutes = Math.abs(fromNowMs) / MINUTE_MS;
  // The reader's clock may be a little behind the gateway's.
  if (minutes < 1) return fromNowMs < 5000 ? 'just now' : 'in under a minute';
  const say = (count: number, unit: Intl.RelativeTimeFormatUnit) =>
    RELATIVE.format(Math.sign(fromNowMs) * Math.round(count), unit);
  if (minutes < 59.5) return say(minutes, 'minute');
  return minutes < 48 * 60 ? say(minutes / 60, 'hour') : say(minutes / (24 * 60), 'day');
}

/** `not_sent` as "Not sent". */
export function labelOf(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');
}

export function listOf(names: string[]): string {
  return LIST.format(names);
}

export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;
}
