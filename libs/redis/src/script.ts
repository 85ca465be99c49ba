import { createHash } from 'node:crypto';

/** A Lua script. Redis cannot roll one back, so each checks everything before its first write. */
export class Script {
  readonly source: string;
  readonly name: string;

  /** `finishes` marks a script that completes work already taken in: it runs even at `maxmemory`. */
  constructor(role: 'admits' | 'finishes', body: string) {
    this.source = `#!lua${role === 'finishes' ? ' flags=allow-oom' : ''}\n${body}`;
    this.name = `lua${createHash('sha1').update(this.source).digest('hex').slice(0, 12)}`;
  }
}
