import { type ConnectionView, type DoctorCheck, SERVICES, type StreamName } from '#libs/contracts';
import type { RedisFinding } from '#libs/redis';
import type { RosterEntry } from '#libs/store';
import type { Depth } from '#libs/streams';

const WAITING_WARN_MS = 2000;
/** The age at which edge sheds every call, by default. */
const WAITING_FAIL_MS = 10_000;
/** Longer than a call may take. */
const PENDING_WARN_MS = 5 * 60_000;
/** As for the alert. Receipts holds a message only for as long as its commit takes. */
const COMMIT_FAIL_MS = 30_000;
const SKEW_WARN_MS = 5000;
const OUTBOX_FAIL_MS = 30_000;

const READER: Record<StreamName, string> = {
  calls: 'policy',
  'model-calls': 'policy',
  permits: 'dispatch',
  inbound: 'dispatch',
  vault: 'dispatch',
  outcomes: 'receipts',
  queries: 'receipts',
  settlements: 'receipts',
  usage: 'meter',
  grants: 'control',
};

export const check = (state: DoctorCheck['state'], about: string, message: string): DoctorCheck => ({
  state,
  about,
  message,
});
const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
const seconds = (ms: number): string => `${Math.round(ms / 1000)} s`;
const orOk = (found: DoctorCheck[], about: string, message: string): DoctorCheck[] =>
  found.length > 0 ? found : [check('ok', about, message)];

export function ofRedis(found: RedisFinding[]): DoctorCheck[] {
  const warnings = found.map(({ node, message }) => check('warn', `redis ${node}`, message));
  return orOk(warnings, 'redis', 'It answers, and keeps what it acknowledges.');
}

export function ofReplicas(roster: RosterEntry[], partitions: number): DoctorCheck[] {
  const ofServices = SERVICES.map((name) => {
    const replicas = roster.filter(({ service }) => service === name);
    const odd = replicas.find((replica) => replica.partitions !== partitions);
    const skewed = replicas.find(({ aheadMs }) => Math.abs(aheadMs) > SKEW_WARN_MS);
    if (replicas.length === 0) {
      const message = 'No replica has been heard from. Start one, or check its REDIS_URL and prefix.';
      // Calls go on without meter.
      return check(name === 'meter' ? 'warn' : 'fail', name, message);
    }
    if (odd) {
      const has = `COUNTERFOIL_PARTITIONS is ${odd.partitions} on ${odd.host}, and ${partitions} on control.`;
      return check(odd.partitions < partitions ? 'fail' : 'warn', name, `${has} Make them the same.`);
    }
    if (skewed) {
      const off = `${seconds(Math.abs(skewed.aheadMs))} ${skewed.aheadMs > 0 ? 'ahead of' : 'behind'}`;
      return check('warn', name, `The clock of ${skewed.host} is ${off} Redis's. Set both by NTP.`);
    }
    return check('ok', name, `${counted(replicas.length, 'replica')}.`);
  });
  const versions = [...new Set(roster.map(({ version }) => version))].sort();
  const mixed = `Releases ${versions.join(' and ')} are running. Finish the upgrade, or roll it back.`;
  return versions.length > 1 ? [...ofServices, check('warn', 'releases', mixed)] : ofServices;
}

export function ofStreams(partitions: { partition: number; depths: Depth[] }[]): DoctorCheck[] {
  const found = partitions.flatMap(({ partition, depths }) =>
    depths.flatMap(({ stream, lag, waitingAgeMs, pendingAgeMs }) => {
      const [about, reader] = [`stream ${stream} of p${partition}`, READER[stream]];
      if ((stream === 'outcomes' || stream === 'settlements') && pendingAgeMs > COMMIT_FAIL_MS) {
        const stalled = `A message is uncommitted after ${seconds(pendingAgeMs)}.`;
        return check(
          'fail',
          about,
          `${stalled} Read the log of ${reader}, and look for locks in the database.`,
        );
      }
      if (waitingAgeMs > WAITING_WARN_MS) {
        const state = waitingAgeMs > WAITING_FAIL_MS && stream !== 'usage' ? 'fail' : 'warn';
        const waits = `${counted(lag, 'message')} untaken, the oldest for ${seconds(waitingAgeMs)}.`;
        return check(state, about, `${waits} Read the log of ${reader}, or add a replica.`);
      }
      const held = `A message is unfinished after ${seconds(pendingAgeMs)}. Read the log of ${reader}.`;
      return pendingAgeMs > PENDING_WARN_MS ? check('warn', about, held) : [];
    }),
  );
  return orOk(found, 'streams', `No backlog in ${counted(partitions.length, 'partition')}.`);
}

export function ofDeadLetters(count: number): DoctorCheck {
  return count === 0
    ? check('ok', 'dead letters', 'None.')
    : check(
        'warn',
        'dead letters',
        `${counted(count, 'message')} given up. Run "counterfoil dead-letters list".`,
      );
}

/** `filledBy` has, for each partition, the id of the database that filled it. */
export function ofCopy(
  installation: string,
  filledBy: (string | undefined)[],
  outboxAgeMs: number,
): DoctorCheck {
  const failing = (message: string): DoctorCheck => check('fail', 'redis copy', message);
  if (filledBy.some((id) => id !== undefined && id !== installation))
    return failing('This prefix belongs to another database. Set COUNTERFOIL_REDIS_PREFIX or DATABASE_URL.');
  const empty = filledBy.flatMap((id, partition) => (id === undefined ? `p${partition}` : []));
  if (empty.length > 0)
    return failing(`Control has yet to refill ${empty.join(', ')}. If that lasts, read its log.`);
  if (outboxAgeMs > OUTBOX_FAIL_MS)
    return failing(`A change has waited ${seconds(outboxAgeMs)} to take effect. Read the log of control.`);
  return check('ok', 'redis copy', 'Redis is in step with the database.');
}

export interface WorkspaceFacts {
  workspace: string;
  connections: Pick<ConnectionView, 'name' | 'health'>[];
  missingSecrets: string[];
  /** The ids of the latest such receipts. */
  unknown: string[];
  contradicted: string[];
}

export function ofWorkspace({ workspace, connections, ...facts }: WorkspaceFacts): DoctorCheck[] {
  const about = `workspace ${workspace}`;
  const list = `counterfoil receipts list -w ${workspace}`;
  const ofReceipts = (ids: string[], what: string, flag: string): string[] =>
    ids.slice(0, 1).map((id) => `The last day has ${what}, such as ${id}. Run "${list} ${flag}".`);
  const messages = [
    ...facts.missingSecrets.map(
      (name) => `${name} is not set. Run "counterfoil secrets set ${name} -w ${workspace}".`,
    ),
    ...connections.flatMap(({ name, health }) => troublesOf(workspace, name, health)),
    ...ofReceipts(facts.unknown, 'calls whose outcome is unknown', '--outcome unknown'),
    ...ofReceipts(facts.contradicted, 'calls that evidence contradicts', '--verification contradicted'),
  ];
  const found = messages.map((message) => check('warn', about, message));
  return orOk(found, about, `${counted(connections.length, 'connection')}, and nothing amiss.`);
}

function troublesOf(
  workspace: string,
  name: string,
  { state, recent, missingLogins, drift }: ConnectionView['health'],
): string[] {
  const run = (command: string): string => `Run "counterfoil connectors ${command} -w ${workspace}".`;
  if (state === 'disconnected') return [`${name} is disconnected. ${run(`reconnect ${name}`)}`];
  const example = recent.find(({ fault }) => fault)?.receiptId ?? '';
  return [
    state === 'failing' &&
      `Calls to ${name} are failing. Run "counterfoil receipts show ${example} -w ${workspace}".`,
    missingLogins.length > 0 && `${name} lacks a login. ${run('logins')}`,
    drift?.state === 'unlocked' &&
      `${name} has no lock file. Run "counterfoil connectors introspect DIR ${name}".`,
    drift?.state === 'drifted' && `The tools of ${name} differ from its lock file. ${run(`drift ${name}`)}`,
    drift?.state === 'failed' && `The tools of ${name} could not be listed. ${run(`drift ${name}`)}`,
  ].filter((message) => typeof message === 'string');
}
