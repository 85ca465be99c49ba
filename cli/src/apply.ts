import type { Applied, Plan } from '#libs/admin';
import { loginCommandOf } from '#libs/contracts';
import { compileWorkspace, type Sources, workspaceNameOf } from '#libs/workspace';
import { type AdminClient, AdminRefusal } from './admin-client.js';
import { counted } from './output.js';
import type { Report } from './report.js';

/** Gives the report if the folder is invalid. The running snapshot then stays. */
export function applySources(
  admin: AdminClient,
  sources: Sources,
  revision?: string,
): Promise<Applied | Report> {
  return unlessInvalid(sources, (name) => admin.send<Applied>('PUT', [name], { files: sources, revision }));
}

/** What `applySources` would do. */
export function planSources(admin: AdminClient, sources: Sources): Promise<Plan | Report> {
  return unlessInvalid(sources, (name) => admin.send<Plan>('POST', [name, 'plan'], { files: sources }));
}

async function unlessInvalid<T>(sources: Sources, send: (name: string) => Promise<T>): Promise<T | Report> {
  const name = workspaceNameOf(sources);
  if (name === undefined) return compileWorkspace(sources);
  try {
    return await send(name);
  } catch (error) {
    if (error instanceof AdminRefusal && error.body.code === 'invalid_workspace')
      return error.body as unknown as Report;
    throw error;
  }
}

export function describeApplied({ workspace, version, changed, revision, tools, agents }: Applied): string {
  const what = `${counted(tools, 'tool')}, ${counted(agents.length, 'agent')}`;
  return changed
    ? `Applied workspace ${workspace} as version ${version}${revision ? `, from revision ${revision}` : ''}: ${what}.`
    : `Workspace ${workspace} is unchanged at version ${version}: ${what}.`;
}

export function loginLines({ missingLogins }: Applied): string[] {
  return missingLogins.map(
    (owner) => `warning: ${owner.connection} needs a login. Run "${loginCommandOf(owner)}".`,
  );
}
