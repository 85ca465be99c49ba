import { useSyncExternalStore } from 'react';
import { relativeTime } from './words.js';

const TICK_MS = 10_000;
const CLOCK = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const DAY = { month: 'short', day: 'numeric' } as const;
const FORMATS = {
  exact: new Intl.DateTimeFormat(undefined, { ...DAY, ...CLOCK, second: '2-digit' }),
  full: new Intl.DateTimeFormat(undefined, { year: 'numeric', ...DAY, ...CLOCK, timeZoneName: 'short' }),
};

function onTick(tick: () => void): () => void {
  const timer = setInterval(tick, TICK_MS);
  return () => clearInterval(timer);
}

function Relative({ ms }: { ms: number }) {
  return useSyncExternalStore(onTick, () => relativeTime(ms - Date.now()));
}

/** In the reader's own time zone, with UTC on hover. */
export function Time({ at, as = 'relative' }: { at: string | number; as?: 'relative' | 'exact' | 'full' }) {
  const date = new Date(at);
  // A vendor may date its event however it likes.
  if (Number.isNaN(date.getTime())) return 'an unreadable time';
  return (
    <time dateTime={date.toISOString()} title={date.toISOString()}>
      {as === 'relative' ? <Relative ms={date.getTime()} /> : FORMATS[as].format(date)}
    </time>
  );
}
