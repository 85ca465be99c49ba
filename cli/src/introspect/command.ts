import { type Connection, messageOf, type ToolChange } from '#libs/contracts';
import { lockableIn, lockIn, workspaceNameOf } from '#libs/workspace';
import type { AdminClient } from '../admin-client.js';
import { Failure } from '../exit.js';
import { readFolder } from '../folder.js';
import { findGateway } from '../locate.js';
import { counted, harmless, note, print, printJson } from '../output.js';
import { reportInvalid } from '../report.js';
import type { Target } from '../target-options.js';
import { listDirectly, listThrough } from './list.js';
import { freeze, type Frozen, skippedLines } from './lock-file.js';

export type IntrospectOptions = Target & { agent?: string; json?: boolean };

const CONSEQUENCES: Record<ToolChange['kind'], string> = {
  added: 'It counts as destructive, and matches no glob until an agent or a policy names it.',
  changed: 'Its review and edits are dropped, so the lock file has it as destructive.',
  removed: 'Take it out of any overlay, limit or policy that names it.',
};

export async function introspectConnection(
  folder: string,
  name: string,
  options: IntrospectOptions,
): Promise<void> {
  const { agent, json } = options;
  const sources = await readFolder(folder);
  const {
    connections: [connection],
    agents,
    problems,
  } = lockableIn(sources, { name });
  // To write over a lock file that cannot be read would lose its review.
  problems.push(...(connection ? lockIn(sources, name).problems : []));
  if (problems.length > 0) {
    reportInvalid({ problems, warnings: [] }, json);
    return;
  }
  if (!connection)
    throw new Failure(
      `${folder} has no connection "${name}" that takes a lock file, as one with "target: mcp_remote" does.`,
    );

  const terms = {
    env: process.env,
    agents: agent === undefined ? agents : [agent],
    signal: new AbortController().signal,
  };
  const isNamed = options.adminUrl !== undefined;
  const listing =
    (isNamed ? undefined : await listDirectly(connection, terms)) ??
    (await listThrough(
      (await gatewayFor(connection, folder, options)).within(workspaceNameOf(sources) ?? ''),
      connection,
      { agent },
    ));
  const frozen = await freeze(folder, sources, name, listing);
  skippedLines(frozen).forEach((line) => note(harmless(line)));
  if (json) printJson({ ok: true, ...frozen });
  else print(describe(frozen));
}

async function gatewayFor({ name, auth }: Connection, folder: string, target: Target): Promise<AdminClient> {
  try {
    return (await findGateway(target, folder)).admin;
  } catch (error) {
    const isFixed = auth && auth.scheme !== 'oauth2' && auth.scheme !== 'aws_sigv4';
    const need = isFixed ? `${auth.secret} in the environment, or a running gateway` : 'a running gateway';
    throw new Failure(`To list the tools of ${name} takes ${need}. ${messageOf(error)}`);
  }
}

function describe({ file, tools, created, changes }: Frozen): string {
  if (created)
    return `Wrote ${file} with ${counted(tools, 'tool')}. Each counts as destructive until you set its "treat_as".`;
  if (changes.length === 0) return `${file} is up to date, with ${counted(tools, 'tool')}.`;
  const told = changes.map(({ name, kind, diff }) => `${name}: ${kind}. ${CONSEQUENCES[kind]}\n${diff}\n`);
  return [...told, `Wrote ${file} with ${counted(changes.length, 'change')}.`].join('\n');
}
