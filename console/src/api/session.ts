import { useQuery } from '@tanstack/react-query';
import { createContext, use } from 'react';
import type { Role, SignedIn } from '#libs/contracts';
import { changeSession, SESSION_KEY } from './cache.js';
import { CSRF_TOKEN, send, statusOf } from './client.js';

export interface Session {
  workspace: string;
  via: 'oidc' | 'personal_token' | 'link';
  name: string;
  roles: Role[];
  /** Those for which they approve. */
  groups: string[];
  signedIn?: SignedIn;
  expiresAt: string;
}

export type Proof = { link: string } | { personalToken: string } | { callback: string };

export const SessionContext = createContext<Session | undefined>(undefined);

/** For any page inside the shell. */
export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('useSession needs the shell');
  return session;
}

/** Only for what to show. The API decides. */
export function useRole(...anyOf: Role[]): boolean {
  return useSession().roles.some((role) => anyOf.includes(role));
}

export function useSessionQuery() {
  return useQuery({ queryKey: SESSION_KEY, queryFn: readSession, staleTime: 5000 });
}

async function readSession(): Promise<Session | 'none' | 'ended'> {
  if (!localStorage.getItem(CSRF_TOKEN)) return 'none';
  try {
    return await send<Session>('GET', ['session']);
  } catch (error) {
    if (statusOf(error) === 401) return 'ended';
    throw error;
  }
}

/** Gives the page to go on to, as the router names it. */
export async function signIn(proof: Proof): Promise<string> {
  const { csrfToken, next } = await send<{ csrfToken: string; next: string }>('POST', ['session'], {
    body: proof,
  });
  localStorage.setItem(CSRF_TOKEN, csrfToken);
  await changeSession();
  return next.slice(import.meta.env.BASE_URL.length - 1);
}

export async function signOut(): Promise<void> {
  try {
    await send('DELETE', ['session']);
  } catch (error) {
    if (statusOf(error) !== 401) throw error;
  }
  localStorage.removeItem(CSRF_TOKEN);
  await changeSession();
}
