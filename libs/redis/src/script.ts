import { createHash } from 'node:crypto';

/** A Lua script. Redis cannot roll one back, so each checks everything before its first write. */
export class Script {
  readonly source: string;
  /** What Redis knows it by. */
  readonly sha: string;

  /**
   * `finishes` marks a script that completes work already taken in: it runs even at `maxmemory`.
   * `prelude` defines what `body` uses, and is run only once for a batch.
   */
  constructor(
    readonly role: 'admits' | 'finishes',
    readonly body: string,
    readonly prelude = '',
  ) {
    this.source = `#!lua${role === 'finishes' ? ' flags=allow-oom' : ''}\n${prelude}\n${body}`;
    this.sha = createHash('sha1').update(this.source).digest('hex');
  }
}
