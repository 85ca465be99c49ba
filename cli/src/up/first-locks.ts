import { repeat, type Repeating } from '#libs/async';
import { type Connection, messageOf, oncePer } from '#libs/contracts';
import { lockFileOf } from '#libs/lock';
import { lockableIn, type Sources } from '#libs/workspace';
import type { AdminClient } from '../admin-client.js';
import { readFolder } from '../folder.js';
import { freeze, skippedLines } from '../introspect/lock-file.js';
import { counted, harmless, note } from '../output.js';

/** A slow server must not keep the rest of the gateway from starting. Later tries have the connection's timeout. */
const STARTING_MS_MAX = 5000;
const LOOK_EVERY_MS = 500;
const RETRY_MS_MIN = 2000;
const RETRY_MS_MAX = 60_000;

const unlockedIn = oncePer((sources: Sources) => lockableIn(sources, 'unlocked'));

interface Failed {
  cause: string;
  waitMs: number;
  at: number;
}

/** Writes the lock files that a folder lacks. A server that cannot be listed costs only its own tools. */
export class FirstLocks {
  private readonly failed = new Map<string, Failed>();

  constructor(
    private readonly plan: { folder: string; env: Partial<Record<string, string>> },
    private readonly signal: AbortSignal,
  ) {}

  /** Gives `sources` itself if nothing was written. With no `workspace`, it passes over what needs the vault. */
  async atStart(sources: Sources, workspace?: AdminClient): Promise<Sources> {
    const { connections, agents } = unlockedIn(sources);
    const fresh = connections.filter(({ name }) => !this.failed.has(name));
    const written = await Promise.all(
      fresh.map((each) => this.lock(each, agents, Math.min(each.timeoutMs, STARTING_MS_MAX), workspace)),
    );
    return written.includes(true) ? readFolder(this.plan.folder) : sources;
  }

  /** Goes on for servers that were down, and connections that are added. The folder's watcher applies the result. */
  keepTrying(current: () => { sources: Sources; workspace: AdminClient }): Repeating {
    const trying = new Set<string>();
    const look = (): Promise<void> => {
      const { sources, workspace } = current();
      const { connections, agents } = unlockedIn(sources);
      for (const each of connections) {
        const { at = -Infinity, waitMs = 0 } = this.failed.get(each.name) ?? {};
        if (trying.has(each.name) || performance.now() < at + waitMs) continue;
        trying.add(each.name);
        void this.lock(each, agents, each.timeoutMs, workspace).then(() => trying.delete(each.name));
      }
      return Promise.resolve();
    };
    return repeat(LOOK_EVERY_MS, look, (error) => note(`warning: ${messageOf(error)}`));
  }

  private async lock(
    connection: Connection,
    agents: string[],
    timeoutMs: number,
    workspace?: AdminClient,
  ): Promise<boolean> {
    const [{ folder, env }, { signal }, { name }] = [this.plan, this, connection];
    try {
      const { listDirectly, listThrough } = await import('../introspect/list.js');
      const listing =
        (await listDirectly(connection, { env, agents, signal, timeoutMs })) ??
        (workspace && (await listThrough(workspace, connection, { timeoutMs })));
      if (!listing) return false;
      const sources = await readFolder(folder);
      // Someone may have written one meanwhile, and it is theirs.
      if (!unlockedIn(sources).connections.some((each) => each.name === name)) return true;
      const frozen = await freeze(folder, sources, name, listing);
      skippedLines(frozen).forEach((line) => note(harmless(line)));
      note(`Wrote ${frozen.file} with ${counted(frozen.tools, 'tool')}. Review it.`);
      this.failed.delete(name);
      return true;
    } catch (error) {
      const [cause, last] = [messageOf(error), this.failed.get(name)];
      const waitMs = last ? Math.min(last.waitMs * 2, RETRY_MS_MAX) : RETRY_MS_MIN;
      this.failed.set(name, { cause, waitMs, at: performance.now() });
      if (cause !== last?.cause && !signal.aborted)
        note(harmless(`warning: ${lockFileOf(name)} is not written yet, and "up" keeps trying. ${cause}`));
      return false;
    }
  }
}
