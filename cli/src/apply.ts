import type { Applied } from '#libs/admin';
import { loginCommandOf } from '#libs/contracts';
import { compileWorkspace, type Sources, workspaceNameOf } from '#libs/workspace';
import { type AdminClient, AdminRefusal } from './admin-client.js';
import { counted } from './output.js';
import type { Report } from './report.js';

/** Gives the report if the folder is invalid. The running snapshot then stays. */
export async function applySources(admin: AdminClient, sources: Sources): Promise<Applied | Report> {
  const name = workspaceNameOf(sources);
  if (name === undefined) return compileWorkspace(sources);
  try {
    return await admin.send<Applied>('PUT', [name], { files: sources });
  } catch (error) {
    if (error instanceof AdminRefusal && error.body.code === 'invalid_workspace')
      return error.body as unknown as Report;
    throw error;
  }
}

export function describeApplied({ workspace, version, changed, tools, agents }: Applied): string {
  const what = `${counted(tools, 'tool')}, ${counted(agents.length, 'agent')}`;
  return changed
    ? `Applied workspace ${workspace} as version ${version}: ${what}.`
    : `Workspace ${workspace} is unchanged at version ${version}: ${what}.`;
}

export function loginLines({ missingLogins }: Applied): string[] {
  return missingLogins.map(
    (owner) => `warning: ${owner.connection} needs a login. Run "${loginCommandOf(owner)}".`,
  );
}
