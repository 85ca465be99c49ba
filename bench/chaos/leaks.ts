import type { Place, Search } from './history.js';

// A part is enough, as a secret may be cut short, and its start needs no escaping.
const PART_LENGTH = 18;

/** What shows that the right place was searched. */
const LANDMARKS: Record<Place, string> = {
  answers: 'rcpt_',
  logs: 'rcpt_',
  redis: 'rcpt_',
  sql: 'rcpt_',
  metrics: 'counterfoil_',
};

/** Searches all that passes for secrets: as text, in hex, and in base64 at each alignment. */
export class Leaks {
  readonly searches = Object.fromEntries(
    Object.keys(LANDMARKS).map((place): [string, Search] => [
      place,
      { bytes: 0, sawLandmark: false, found: [] },
    ]),
  ) as Record<Place, Search>;
  private readonly names = new Map<string, string>();
  private pattern?: RegExp;

  watch(name: string, secret: string): void {
    const part = (from: number): Buffer => Buffer.from(secret.slice(from, from + PART_LENGTH));
    const encoded = [0, 1, 2].map((from) => part(from).toString('base64'));
    for (const form of [part(0).toString(), part(0).toString('hex'), ...encoded]) this.names.set(form, name);
    this.pattern = new RegExp(
      [...this.names.keys()].map((form) => form.replace(/\W/g, '\\$&')).join('|'),
      'g',
    );
  }

  /** Gives a reader for one stream, in which a secret may straddle two chunks. */
  reader(place: Place): (chunk: Buffer | string) => void {
    const search = this.searches[place];
    let tail = '';
    return (chunk) => {
      const text = tail + (typeof chunk === 'string' ? chunk : chunk.toString('latin1'));
      tail = text.slice(-2 * PART_LENGTH);
      search.bytes += chunk.length;
      search.sawLandmark ||= text.includes(LANDMARKS[place]);
      for (const form of (this.pattern && text.match(this.pattern)) ?? []) {
        const name = this.names.get(form) as string;
        if (!search.found.includes(name)) search.found.push(name);
      }
    };
  }
}
