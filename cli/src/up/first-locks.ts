import { type Connection, type Listing, messageOf } from '#libs/contracts';
import { lockableIn, type Sources } from '#libs/workspace';
import type { AdminClient } from '../admin-client.js';
import { readFolder } from '../folder.js';
import { freeze, skippedLines } from '../introspect/lock-file.js';
import { counted, note, shellWord } from '../output.js';
import type { GatewayPlan } from './gateway.js';

/** A slow server must not keep the rest of the gateway from starting. */
const LISTING_MS_MAX = 8000;

type List = (
  connection: Connection,
  agents: string[],
  timeoutMs: number,
) => Promise<Listing | string | undefined>;

/** Writes the lock files that a folder lacks. A server that cannot be listed costs only its own tools. */
export class FirstLocks {
  /** Those that have been asked since the folder last changed. */
  private readonly asked = new Set<string>();

  constructor(
    private readonly plan: Pick<GatewayPlan, 'folder' | 'env'>,
    private readonly signal: AbortSignal,
  ) {}

  /** Before an apply: for connections whose secret is in the environment, or that need none. */
  directly(sources: Sources): Promise<Sources> {
    this.asked.clear();
    return this.lock(sources, async (connection, agents, timeoutMs) => {
      const { listDirectly } = await import('../introspect/direct.js');
      return listDirectly(connection, { env: this.plan.env, agents, signal: this.signal, timeoutMs });
    });
  }

  /** After an apply: for the rest. */
  throughGateway(sources: Sources, workspace: AdminClient): Promise<Sources> {
    return this.lock(sources, ({ name }, _, timeoutMs) =>
      workspace.send<Listing>('POST', ['connections', name, 'introspect'], { timeoutMs }),
    );
  }

  /** Gives `sources` itself if nothing was written. */
  private async lock(sources: Sources, list: List): Promise<Sources> {
    const { folder } = this.plan;
    const { connections, agents } = lockableIn(sources, 'unlocked');
    const lockOne = async (connection: Connection): Promise<boolean> => {
      const { name, timeoutMs } = connection;
      try {
        const listing = await list(connection, agents, Math.min(timeoutMs, LISTING_MS_MAX));
        if (listing === undefined) return false;
        if (typeof listing === 'string')
          throw new Error(`The tools of ${name} could not be listed: ${listing}.`);
        const frozen = await freeze(folder, sources, name, listing);
        skippedLines(frozen).forEach((line) => note(line));
        note(`Wrote ${frozen.file} with ${counted(frozen.tools, 'tool')}. Review it.`);
        return true;
      } catch (error) {
        this.asked.add(name);
        note(
          `warning: ${messageOf(error)} Run "counterfoil connectors introspect ${shellWord(folder)} ${name}" to try again.`,
        );
        return false;
      }
    };
    const written = await Promise.all(connections.filter(({ name }) => !this.asked.has(name)).map(lockOne));
    return written.includes(true) ? readFolder(folder) : sources;
  }
}
