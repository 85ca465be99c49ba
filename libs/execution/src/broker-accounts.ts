import assert from 'node:assert/strict';
import { askOf, BrokerFault, brokerOf, deleteAccount, vetAccount } from '#libs/brokers';
import {
  type Connection,
  type ErrorBody,
  errorBody,
  oncePer,
  type RevocationStep,
  revocableOf,
  type VaultMessageOf,
} from '#libs/contracts';
import { NoCredential, openCredential } from '#libs/credentials';
import type { Departure } from './carrier.js';
import type { ExecutionDeps } from './deps.js';

const ACCOUNT_KEPT_MS = 30_000;
const PROBE_KEPT_MS = 10 * 60_000;
const FAULT_KEPT_MS = 2000;
/** For each question. Three fit in the time that control waits for dispatch. */
const ASKING_MS_MAX = 8000;

/** A check that calls share while it runs, and whose verdict is kept for a time. */
class KeptCheck {
  private verdict = Promise.resolve();
  private keptUntil = 0;

  constructor(private readonly keptMs: number) {}

  pass(check: () => Promise<void> | undefined): Promise<void> {
    if (performance.now() >= this.keptUntil) this.verdict = this.run(check);
    return this.verdict;
  }

  private async run(check: () => Promise<void> | undefined): Promise<void> {
    this.keptUntil = Infinity;
    let keptMs = FAULT_KEPT_MS;
    try {
      await check();
      keptMs = this.keptMs;
    } finally {
      this.keptUntil = performance.now() + keptMs;
    }
  }
}

// For one connection of one snapshot, so an apply has the broker asked again.
const checksOf = oncePer<Connection, Record<'account' | 'probe', KeptCheck>>(() => ({
  account: new KeptCheck(ACCOUNT_KEPT_MS),
  probe: new KeptCheck(PROBE_KEPT_MS),
}));

/** Why no call may go to the connection's account, if that is so or cannot be ruled out. */
export async function accountRefusalOf(
  { deps, home, credential, signal }: Departure,
  connection: Connection,
): Promise<ErrorBody | undefined> {
  assert(connection.broker, 'a brokered connection has no reference');
  const [broker, checks] = [brokerOf(connection.broker), checksOf(connection)];
  const ask = askOf({ egress: deps.egress, connection, credential, signal }, ASKING_MS_MAX);
  try {
    await checks.account.pass(() => vetAccount(broker, ask, home.workspace));
    await checks.probe.pass(() => broker.probe?.(ask));
    return undefined;
  } catch (error) {
    if (!(error instanceof BrokerFault)) throw error;
    const advice = error.code === 'vendor_unreachable' ? '' : ' An operator must mend this.';
    return errorBody(error.code, `The call was not sent: ${error.message}.${advice}`);
  }
}

/** The broker's step of a disconnect. Control asks for it, since only dispatch has the broker's key. */
export async function deleteBrokerAccount(
  deps: ExecutionDeps,
  { workspace, connection: name, revocable }: VaultMessageOf<'delete_account'>,
  { partition, signal }: { partition: number; signal: AbortSignal },
): Promise<RevocationStep> {
  const home = { workspace, partition };
  const connection = (await deps.snapshots.latest(home)).connections.find((each) => each.name === name);
  if (!connection?.broker || revocableOf(connection) !== revocable)
    return { state: 'failed', message: `${name} has changed since the disconnect began` };
  const credential = await openCredential(deps, connection, { home, signal });
  if (credential instanceof NoCredential) return { state: 'failed', message: credential.message };
  const ask = askOf({ egress: deps.egress, connection, credential, signal }, ASKING_MS_MAX);
  return deleteAccount(brokerOf(connection.broker), ask, workspace);
}
