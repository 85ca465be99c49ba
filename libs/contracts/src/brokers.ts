import { z } from 'zod';

/** An account at Nango. `requestId` names the vendor's header for its id, and a read that is answered with it. */
export interface NangoRef {
  name: 'nango';
  integration: string;
  account: string;
  /** Stands between the provider's address at Nango and each operation's path. */
  basePath: string;
  requestId?: { header: string; probe: string };
}

export interface ComposioRef {
  name: 'composio';
  toolkit: string;
  version: string;
  /** Globs over the slugs of its tools. One that begins with "!" excludes. */
  operations: string[];
  account: string;
}

/** Names an account whose secret a broker holds. The broker must know it as the workspace's own. */
export type BrokerRef = NangoRef | ComposioRef;

/** What a disconnect revokes. A broker's account stays revoked under any connection's name, and any address. */
export function revocableOf({ name, broker }: { name: string; broker?: BrokerRef }): string {
  if (!broker) return `connection ${name}`;
  return `${broker.name} ${broker.name === 'nango' ? broker.integration : '-'} ${broker.account}`;
}

/** One step of a disconnect. `none` is for a step that the connection does not have. */
export const RevocationStep = z.looseObject({
  state: z.enum(['done', 'already_done', 'failed', 'none']),
  message: z.string(),
});
export type RevocationStep = z.infer<typeof RevocationStep>;

export interface Disconnected {
  connection: string;
  ok: boolean;
  gateway: RevocationStep;
  broker: RevocationStep;
}
