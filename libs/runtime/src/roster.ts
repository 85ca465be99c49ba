import { hostname } from 'node:os';
import { repeat, within } from '#libs/async';
import { newId, type ServiceName } from '#libs/contracts';
import type { RedisLink } from '#libs/redis';
import { Roster, ROSTER_EVERY_MS } from '#libs/store';
import { VERSION } from './version.js';

const WAIT_MS = 500;

/** Keeps this replica on the roster that `doctor` reads. Gives what takes it off. */
export async function joinRoster(
  link: RedisLink,
  service: ServiceName,
  partitions: number,
): Promise<() => Promise<unknown>> {
  const [roster, replica] = [new Roster(link), newId('rep')];
  const facts = { service, host: hostname(), version: VERSION, partitions };
  // The link reports an outage, and an entry lapses by itself.
  const ignore = (): void => undefined;
  await within(WAIT_MS, roster.report(replica, facts).catch(ignore));
  const reporting = repeat(ROSTER_EVERY_MS, () => roster.report(replica, facts), ignore);
  return () =>
    within(
      WAIT_MS,
      reporting
        .stop()
        .then(() => roster.leave(replica))
        .catch(ignore),
    );
}
