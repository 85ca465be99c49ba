import { readdir, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { AdminClient } from './admin-client.js';
import { dataFolderOf, runningFile } from './data-folder.js';
import { Failure } from './exit.js';
import { currentSignIn } from './saved-sign-in.js';
import type { Target } from './target-options.js';

/** Nothing says where a gateway is, and none runs nearby. */
export class NoGateway extends Failure {}

interface Found {
  admin: AdminClient;
  /** The workspace that `up` keeps applied, or that was signed in to. */
  workspace?: string;
}

/** An option decides, then the environment, then the nearest `up`: that of `folder`, if it has one. */
export async function findGateway(target: Target, folder?: string): Promise<Found> {
  const { adminUrl, dir, data } = target;
  if ([adminUrl, dir, data].filter((each) => each !== undefined).length > 1)
    throw new Failure('Give only one of --admin-url, --dir and --data.');
  if (dir !== undefined || data !== undefined) {
    const given = dataFolderOf(dir ?? '.', data);
    return (await upUsing(given)) ?? fail(`No "counterfoil up" of yours is using ${given}.`);
  }
  const url = adminUrl ?? (process.env.COUNTERFOIL_ADMIN_URL || undefined);
  if (url !== undefined) return adminAt(url, target);
  return (folder === undefined ? undefined : await upUsing(dataFolderOf(folder))) ?? nearestUp();
}

export async function findWorkspace(target: Target): Promise<AdminClient> {
  const found = await findGateway(target);
  // The token of an `up` is the admin token, which names nobody.
  const { admin, workspace } = target.asPerson ? await adminAt(found.admin.url, target, found) : found;
  const named = target.workspace ?? (process.env.COUNTERFOIL_WORKSPACE || workspace);
  if (target.personalToken === undefined) return admin.within(named ?? (await onlyWorkspace(admin)));
  return new AdminClient(admin.url, target.personalToken).within(
    named ?? fail('Say which workspace with --workspace, or set COUNTERFOIL_WORKSPACE.'),
  );
}

function fail(message: string): never {
  throw new Failure(message);
}

async function adminAt(url: string, { personalToken, asPerson }: Target, found?: Found): Promise<Found> {
  const parsed = URL.parse(url);
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password)
    fail('The admin URL must look like http://127.0.0.1:8081, with no user name or password.');
  const token = personalToken ?? (asPerson ? undefined : process.env.COUNTERFOIL_ADMIN_TOKEN?.trim());
  if (token) return { ...found, admin: new AdminClient(url, token) };
  const signIn = await currentSignIn(url);
  if (signIn) return { admin: new AdminClient(url, signIn.tokens.accessToken), workspace: signIn.workspace };
  const advice = asPerson
    ? 'Set COUNTERFOIL_PERSONAL_TOKEN to your own token. "counterfoil people token NAME" makes one.'
    : `Set COUNTERFOIL_ADMIN_TOKEN to the token of ${url}.`;
  return fail(`${advice} Or sign in with "counterfoil login ${url} --admin WORKSPACE".`);
}

/** Looks in the working folder, then in those above it, then in those just below. */
async function nearestUp(): Promise<Found> {
  for (let folder = process.cwd(), last = ''; folder !== last; [last, folder] = [folder, dirname(folder)]) {
    const found = await upUsing(dataFolderOf(folder));
    if (found) return found;
  }
  const below = new Map<string, Found>();
  for (const name of await readdir('.')) {
    const found = await upUsing(dataFolderOf(name));
    if (found) below.set(name, found);
  }
  if (below.size > 1)
    fail(
      `"counterfoil up" is running for ${[...below.keys()].join(' and ')}. Say which with --dir or --data.`,
    );
  const [only] = below.values();
  if (only) return only;
  throw new NoGateway(
    'No "counterfoil up" is running for this folder, one above it or one just below. ' +
      'Start one, or say where the gateway is: --help shows how.',
  );
}

async function upUsing(data: string): Promise<Found | undefined> {
  const file = await stat(runningFile.pathIn(data)).catch(() => undefined);
  // Another user's file, say in /tmp, must not decide where a secret is sent.
  if (!file || file.uid !== process.getuid?.()) return undefined;
  const running = await runningFile.read(data);
  // An `up` that was killed leaves the file behind, and its port may be another program's by now.
  if (!running || !isAlive(running.pid)) return undefined;
  return { admin: new AdminClient(running.adminUrl, running.adminToken), workspace: running.workspace };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function onlyWorkspace(admin: AdminClient): Promise<string> {
  const { workspaces } = await admin.get<{ workspaces?: { workspace: string }[] }>([]);
  if (!workspaces) fail(`${admin.url} answered, but not as Counterfoil's admin API does.`);
  const names = workspaces.map(({ workspace }) => workspace);
  if (names.length > 1) fail(`Say which workspace with --workspace: ${names.join(', ')}.`);
  return names[0] ?? fail('The gateway has no workspace yet. Run "counterfoil apply DIR".');
}
