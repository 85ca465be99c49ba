import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { CSRF_TOKEN, statusOf } from './client.js';

export const SESSION_KEY = ['session'];
/** The start of the key of everything that is read from a workspace. */
export const WORKSPACES = 'workspaces';

/** A 401 may only mean that another tab has signed in since, so the session is asked before it is given up. */
function doubtSession(error: Error): void {
  if (statusOf(error) === 401)
    void cache.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
}

export const cache = new QueryClient({
  queryCache: new QueryCache({ onError: doubtSession }),
  mutationCache: new MutationCache({ onError: doubtSession }),
  defaultOptions: {
    // The gateway may be on this machine, whatever the browser makes of the network.
    queries: { networkMode: 'always', retry: (tries, error) => tries < 1 && isOutage(error) },
    // What a change answers, such as a new key, is not kept once its page has gone.
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

function isOutage(error: Error): boolean {
  const status = statusOf(error) ?? 0;
  return status === 0 || status >= 500;
}

/** Drops all that was read under the session before, and asks who is signed in now. */
export async function changeSession(): Promise<void> {
  cache.removeQueries({ queryKey: [WORKSPACES] });
  await cache.resetQueries({ queryKey: SESSION_KEY });
}

addEventListener('storage', ({ key }) => {
  if (key === CSRF_TOKEN || key === null) void changeSession();
});
