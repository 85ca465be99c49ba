import { within } from '#libs/async';
import { type DoctorCheck, messageOf, NotReady } from '#libs/contracts';
import { connectionsOf, type OverviewDeps, RunningSnapshots } from '#libs/overview';
import { inspectRedis, type RedisLink } from '#libs/redis';
import { secretNamesOf } from '#libs/route';
import type { WorkspaceRow } from '#libs/sql';
import { Mirror, Roster } from '#libs/store';
import { depthsOf } from '#libs/streams';
import { check, ofCopy, ofDeadLetters, ofRedis, ofReplicas, ofStreams, ofWorkspace } from './judge.js';

const CHECK_TIMEOUT_MS = 10_000;
const DAY_MS = 24 * 60 * 60_000;

export interface DoctorDeps extends OverviewDeps {
  link: RedisLink;
  partitions: number[];
}

/** Looks the whole installation over. What depends on a store that does not answer is left out. */
export async function examine(deps: DoctorDeps): Promise<DoctorCheck[]> {
  const { tables, link, partitions } = deps;
  let workspaces: WorkspaceRow[] = [];
  const [database, redis] = await Promise.all([
    attempt('database', async () => {
      await tables.installation();
      workspaces = await tables.workspaces.all();
      return [check('ok', 'database', 'It answers, and its schema fits this release.')];
    }),
    attempt('redis', async () => ofRedis(await inspectRedis(link))),
  ]);
  const found = [...database, ...redis];
  if (hasFailed(redis)) return found;
  found.push(
    ...(await attempt('services', async () => ofReplicas(await new Roster(link).read(), partitions.length))),
    ...(await attempt('streams', () => examineStreams(deps))),
  );
  if (hasFailed(database)) return found;
  found.push(...(await attempt('redis copy', () => examineCopy(deps))));
  if (workspaces.length === 0)
    found.push(check('warn', 'workspaces', 'There is none. Run "counterfoil apply DIR".'));
  for (const row of workspaces)
    found.push(...(await attempt(`workspace ${row.workspace}`, () => examineWorkspace(deps, row))));
  return found;
}

function hasFailed(found: DoctorCheck[]): boolean {
  return found.some(({ state }) => state === 'fail');
}

async function attempt(about: string, look: () => Promise<DoctorCheck[]>): Promise<DoctorCheck[]> {
  const failed = (why: string): DoctorCheck[] => [check('fail', about, `Control cannot check it: ${why}.`)];
  try {
    return (await within(CHECK_TIMEOUT_MS, look())) ?? failed(`no answer in ${CHECK_TIMEOUT_MS / 1000} s`);
  } catch (error) {
    if (!(error instanceof NotReady)) return failed(messageOf(error));
    return failed(error.cause ? `${error.reason} (${messageOf(error.cause)})` : error.reason);
  }
}

async function examineStreams({ link, partitions }: DoctorDeps): Promise<DoctorCheck[]> {
  const all = await Promise.all(
    partitions.map(async (partition) => ({ partition, ...(await depthsOf(link, partition)) })),
  );
  return [...ofStreams(all), ofDeadLetters(all.reduce((sum, { deadLetters }) => sum + deadLetters, 0))];
}

async function examineCopy({ tables, link, partitions }: DoctorDeps): Promise<DoctorCheck[]> {
  const mirror = new Mirror(link);
  const filledBy = await Promise.all(partitions.map((partition) => mirror.filledBy(partition)));
  const oldest = (await tables.outbox.oldest(1))[0]?.message;
  const at = oldest?.kind === 'change' ? oldest.at : oldest?.decided.at;
  return [ofCopy(await tables.installation(), filledBy, at ? Date.now() - new Date(at).getTime() : 0)];
}

async function examineWorkspace(deps: DoctorDeps, row: WorkspaceRow): Promise<DoctorCheck[]> {
  const { workspace } = row;
  const { ledger, secrets, workspaces } = deps.tables;
  const running = await new RunningSnapshots(workspaces).of(row);
  const set = (await secrets.all(workspace)).flatMap(({ name, sealed }) => (sealed === null ? [] : name));
  const latest = async (
    filter: { outcome: 'unknown' } | { verification: 'contradicted' },
  ): Promise<string[]> =>
    (await ledger.receipts(workspace, { ...filter, from: Date.now() - DAY_MS, limit: 1 })).map(
      ({ id }) => id,
    );
  return ofWorkspace({
    workspace,
    connections: await connectionsOf(deps, running),
    missingSecrets: secretNamesOf(running.snapshot).filter((name) => !set.includes(name)),
    unknown: await latest({ outcome: 'unknown' }),
    contradicted: await latest({ verification: 'contradicted' }),
  });
}
