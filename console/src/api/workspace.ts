import { keepPreviousData, useMutation, useQueries, useQuery } from '@tanstack/react-query';
import { cache, WORKSPACES } from './cache.js';
import { type Method, pathOf, type Query, request, send, type Sending } from './client.js';
import { useSession } from './session.js';

/** How often a live page asks again, while it can be seen. */
export const LIVE_MS = 2000;

interface Reading<T> {
  query?: Query;
  everyMs?: number | false | ((data: T | undefined) => number | false);
  enabled?: boolean;
  /** Shows the last answer until the next comes, for a list whose filters change. */
  keep?: boolean;
  /** For what never changes. */
  once?: boolean;
  /** For an answer with numbers that must keep their digits. Every reader of the route must give the same. */
  parse?: (text: string) => unknown;
}

function readOf<T>(workspace: string, path: string[], { query, parse }: Reading<T> = {}) {
  const whole = [WORKSPACES, workspace, ...path];
  return {
    queryKey: [...whole, query],
    async queryFn({ signal }: { signal: AbortSignal }) {
      const response = await request('GET', whole, { query, signal });
      return (parse ? parse(await response.text()) : await response.json()) as T;
    },
  };
}

/** Reads a route of the workspace. */
export function useRead<T>(path: string[], reading: Reading<T> = {}) {
  const { everyMs, enabled, keep, once } = reading;
  return useQuery<T>({
    ...readOf(useSession().workspace, path, reading),
    refetchInterval: typeof everyMs === 'function' ? ({ state }) => everyMs(state.data) : everyMs,
    enabled,
    staleTime: once ? Infinity : 0,
    placeholderData: keep ? keepPreviousData : undefined,
  });
}

export function useReadEach<T>(paths: string[][]) {
  const { workspace } = useSession();
  return useQueries({ queries: paths.map((path) => readOf<T>(workspace, path)) });
}

interface Change extends Sending {
  method?: Method;
  path: string[];
}

/** Sends a change, a POST unless it says otherwise. Even a refusal may mean that the page is out of date. */
export function useSend<T = unknown>() {
  const { workspace } = useSession();
  return useMutation({
    mutationFn: ({ method = 'POST', path, ...sending }: Change) =>
      send<T>(method, [WORKSPACES, workspace, ...path], sending),
    onSettled: () => void cache.invalidateQueries({ queryKey: [WORKSPACES] }),
  });
}

/** Saves an answer as a file. A plain link would not carry the session's second key. */
export function useDownload() {
  const { workspace } = useSession();
  return useMutation({
    async mutationFn({ path, query, name }: { path: string[]; query?: Query; name: string }) {
      const response = await request('GET', [WORKSPACES, workspace, ...path], { query });
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement('a'), { href, download: name }).click();
      URL.revokeObjectURL(href);
    },
  });
}

/** Gives the address of a page of the workspace. */
export function usePageLink(): (path: string[], query?: Query) => string {
  const { workspace } = useSession();
  return (path, query) => pathOf([workspace, ...path], query);
}
