import type { Actor, Snapshot } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { decide, type Ruling } from './decide.js';

/** What a workspace's files make of a call, apart from anything that depends on earlier calls. */
export type Disposition = 'allow' | 'hold' | 'deny' | 'hidden' | 'invalid';

export interface ImaginedCall extends Actor {
  tool: string;
  args: JsonObject;
  /** It has an idempotency key, so `dedupe` does not apply. */
  keyed?: boolean;
}

const DISPOSITION_OF_CODE: Partial<Record<string, Disposition>> = {
  policy_denied: 'deny',
  unknown_tool: 'hidden',
  invalid_arguments: 'invalid',
};

/** Undefined for an error that the files alone do not cause. */
export function dispositionOfCode(errorCode: string): Disposition | undefined {
  return DISPOSITION_OF_CODE[errorCode];
}

/** Puts a call through the policy service's own steps, with no rate limit. To an agent that does not exist, all is hidden. */
export function dryRun(
  snapshot: Snapshot,
  { agent, work, tool, args, keyed }: ImaginedCall,
): Promise<{ disposition: Disposition; ruling: Ruling }> {
  const call = { agent, work, tool, keyEnv: snapshot.env, idempotencyDigest: keyed ? 'any' : undefined };
  const ruling = decide(snapshot, call, args);
  return Promise.resolve({ ruling, disposition: dispositionOf(ruling) });
}

function dispositionOf(ruling: Ruling): Disposition {
  if (ruling.kind === 'refused') return dispositionOfCode(ruling.error.code) ?? 'hidden';
  return ruling.kind === 'held' ? 'hold' : 'allow';
}
