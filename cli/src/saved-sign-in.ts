import { createHash } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { DataFile } from './data-folder.js';
import { EXIT, Failure } from './exit.js';
import type { Door, Tokens } from './oauth-client.js';

const RENEW_AHEAD_MS = 60_000;
const LOCK_WAIT_MS = 70_000;

const signInFile = new DataFile('sign-in.json', {
  workspace: z.string(),
  door: z.object({
    resource: z.string(),
    issuer: z.string(),
    clientId: z.string(),
    scopes: z.array(z.string()),
  }),
  tokens: z.object({
    accessToken: z.string(),
    refreshToken: z.string().optional(),
    expiresAt: z.number().optional(),
  }),
});

export interface SavedSignIn {
  workspace: string;
  door: Door;
  tokens: Tokens;
}

/** A folder for each admin API, so that a token is sent only to the address that it was got for. */
function folderOf(adminUrl: string): string {
  const name = createHash('sha256').update(new URL(adminUrl).origin).digest('hex').slice(0, 32);
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'counterfoil', name);
}

export async function saveSignIn(adminUrl: string, signIn: SavedSignIn): Promise<void> {
  await mkdir(folderOf(adminUrl), { recursive: true, mode: 0o700 });
  await signInFile.write(folderOf(adminUrl), signIn);
}

/** Gives what was saved. */
export async function forgetSignIn(adminUrl: string): Promise<SavedSignIn | undefined> {
  const saved = await signInFile.read(folderOf(adminUrl)).catch(() => undefined);
  await rm(folderOf(adminUrl), { recursive: true, force: true });
  return saved;
}

/** The sign-in for an admin API, renewed if it is about to end. */
export async function currentSignIn(adminUrl: string): Promise<SavedSignIn | undefined> {
  const folder = folderOf(adminUrl);
  const saved = await signInFile.read(folder);
  if (!saved || !isEnding(saved)) return saved;
  // A refresh token may be good for one use, and a second would end the whole sign-in.
  const { lockFile } = await import('./file-lock.js');
  const unlock = lockFile(join(folder, 'renewal.lock'), LOCK_WAIT_MS);
  try {
    const latest = await signInFile.read(folder);
    return latest && isEnding(latest) ? await renewed(adminUrl, latest) : latest;
  } finally {
    unlock();
  }
}

function isEnding({ tokens: { refreshToken, expiresAt = Infinity } }: SavedSignIn): boolean {
  return expiresAt - Date.now() < (refreshToken ? RENEW_AHEAD_MS : 0);
}

async function renewed(adminUrl: string, saved: SavedSignIn): Promise<SavedSignIn> {
  const again = `Run "counterfoil login ${adminUrl} --admin ${saved.workspace}".`;
  const { refreshToken } = saved.tokens;
  if (!refreshToken) throw new Failure(`Your sign-in has expired. ${again}`, EXIT.invalid);
  const { OAuthClient } = await import('./oauth-client.js');
  const client = await OAuthClient.at(saved.door);
  const tokens = await client.refresh(refreshToken).catch((error: unknown) => {
    const refused = error instanceof Failure && error.exitCode === EXIT.invalid;
    throw refused ? new Failure(`${error.message}\n${again}`, EXIT.invalid) : error;
  });
  await saveSignIn(adminUrl, { ...saved, tokens });
  return { ...saved, tokens };
}
