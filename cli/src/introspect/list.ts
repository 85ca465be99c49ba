import { type Connection, forAgent, type Listing } from '#libs/contracts';
import { Egress, fixedCredential } from '#libs/egress';
import { introspect } from '#libs/federation';
import type { Environment } from '#libs/runtime';
import type { AdminClient } from '../admin-client.js';
import { Failure } from '../exit.js';
import { secretVariablesOf } from '../up/secret-variables.js';

interface Options {
  env: Environment;
  /** Where each agent has its own secret, the first of these whose secret is set. */
  agents: string[];
  signal: AbortSignal;
  timeoutMs?: number;
}

/** Lists a connection's tools from this process. Undefined where only a gateway has the credential. */
export async function listDirectly(
  connection: Connection,
  { env, agents, signal, timeoutMs }: Options,
): Promise<Listing | undefined> {
  const { auth } = connection;
  if (auth?.scheme === 'oauth2' || auth?.scheme === 'aws_sigv4') return undefined;
  const secret = auth && valueOf(auth.secret, agents, env);
  if (auth && secret === undefined) return undefined;
  const credential = auth && fixedCredential(auth, { reveal: () => secret ?? '' });
  const egress = new Egress();
  const listing = await introspect({ egress, connection, credential, signal }, timeoutMs).finally(() =>
    egress.close(),
  );
  if (typeof listing === 'string')
    throw new Failure(`The tools of ${connection.name} could not be listed: ${listing}.`);
  return listing;
}

export function listThrough(
  workspace: AdminClient,
  { name, baseUrl: url }: Connection,
  terms: { agent?: string; timeoutMs?: number },
): Promise<Listing> {
  return workspace.send('POST', ['connections', name, 'introspect'], undefined, { url, ...terms });
}

function valueOf(pattern: string, agents: string[], env: Environment): string | undefined {
  const variables = secretVariablesOf({ secrets: [pattern], secretPatterns: [pattern], agents }, env);
  const names = [pattern, ...agents.map((agent) => forAgent(pattern, agent))];
  const [variable] = names.flatMap((name) => variables.get(name) ?? []);
  return variable && env[variable];
}
