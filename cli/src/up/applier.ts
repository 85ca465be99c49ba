import type { Applied } from '#libs/admin';
import type { Environment } from '#libs/runtime';
import type { Sources } from '#libs/workspace';
import { type AdminClient, AdminRefusal } from '../admin-client.js';
import { applySources, loginLines } from '../apply.js';
import { EXIT, Failure } from '../exit.js';
import { note } from '../output.js';
import { formatReport, warningLines } from '../report.js';
import { secretVariablesOf } from './secret-variables.js';

/** Applies a folder, and seals the secrets that it names from the environment. */
export class Applier {
  // Each is sealed once a run, so that saving a file does not undo a later `secrets set`.
  private readonly sealed = new Set<string>();

  constructor(
    private readonly admin: AdminClient,
    private readonly env: Environment,
  ) {}

  async apply(sources: Sources): Promise<Applied> {
    const applied = await applySources(this.admin, sources);
    if ('problems' in applied)
      throw new Failure(`The workspace was not applied.\n${formatReport(applied)}`, EXIT.invalid);
    for (const line of warningLines(applied.warnings)) note(line);
    const variables = secretVariablesOf(applied, this.env);
    for (const [name, variable] of variables) await this.seal(applied.workspace, name, variable);
    for (const name of applied.missingSecrets.filter((each) => !variables.has(each)))
      note(
        `warning: secret ${name} is not set, so calls that need it will not be sent. ` +
          `Start with ${name} in the environment, or run "counterfoil secrets set ${name}".`,
      );
    for (const line of loginLines(applied)) note(line);
    return applied;
  }

  private async seal(workspace: string, name: string, variable: string): Promise<void> {
    const slot = `${workspace}/${name}`;
    if (this.sealed.has(slot)) return;
    const value = this.env[variable];
    await this.admin.send('PUT', [workspace, 'secrets', name], { value }).catch((error: unknown) => {
      throw error instanceof AdminRefusal
        ? new Failure(`Cannot seal ${name} from the environment: ${error.message}`, error.exitCode)
        : error;
    });
    this.sealed.add(slot);
  }
}
