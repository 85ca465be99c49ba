import type { BrokerRef, RevocationStep } from '#libs/contracts';
import { type Ask, type Broker, BrokerFault } from './broker.js';
import { composio } from './composio.js';
import { nango } from './nango.js';

export function brokerOf(ref: BrokerRef): Broker {
  return ref.name === 'nango' ? nango(ref) : composio(ref);
}

/** Throws a `BrokerFault` unless the account is the workspace's alone, and fit for calls. */
export async function vetAccount(broker: Broker, ask: Ask, workspace: string): Promise<void> {
  const account = await broker.find(ask, workspace);
  if (account.kind === 'own') return account.check();
  throw new BrokerFault(
    account.kind === 'absent' ? `${broker.title} has no such account` : notOwn(broker, workspace),
  );
}

/** One key may reach the accounts of many workspaces, so only the workspace's own is ever deleted. */
export async function deleteAccount(broker: Broker, ask: Ask, workspace: string): Promise<RevocationStep> {
  try {
    const { kind } = await broker.find(ask, workspace);
    if (kind === 'absent') return { state: 'already_done', message: `${broker.title} has no such account` };
    if (kind === 'foreign') return { state: 'failed', message: notOwn(broker, workspace) };
    return await broker.remove(ask);
  } catch (error) {
    if (error instanceof BrokerFault) return { state: 'failed', message: error.message };
    throw error;
  }
}

function notOwn({ title, ownership }: Broker, workspace: string): string {
  return `the account at ${title} is pooled or another's: ${ownership} must be ${workspace}`;
}
