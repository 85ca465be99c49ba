import type { ErrorBody } from '#libs/contracts';

/** The second key of a session, beside its cookie. Every tab of this origin shares it. */
export const CSRF_TOKEN = 'counterfoil.csrf.v1';

export type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';
export type Query = Record<string, string | number | undefined>;

export interface Sending {
  query?: Query;
  /** Sent as JSON. A string is taken to be JSON text already, so that numbers keep their digits. */
  body?: object | string;
  signal?: AbortSignal;
}

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 where no answer came. */
    readonly status: number,
  ) {
    super(message);
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof ApiError ? error.status : undefined;
}

/** Each segment is escaped, so a name can never lead to another route. */
export function pathOf(segments: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `/${segments.map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

/** The console's only way out: a request to the admin API. Anything but a success is thrown. */
export async function request(method: Method, path: string[], sending: Sending = {}): Promise<Response> {
  const { query, body, signal } = sending;
  const headers = new Headers();
  const csrfToken = localStorage.getItem(CSRF_TOKEN);
  if (csrfToken) headers.set('x-csrf-token', csrfToken);
  if (body !== undefined) headers.set('content-type', 'application/json');
  const text = typeof body === 'object' ? JSON.stringify(body) : body;
  const response = await fetch(`/admin/v1${pathOf(path, query)}`, {
    method,
    headers,
    body: text,
    signal,
  }).catch(() => {
    throw new ApiError('The gateway cannot be reached.', 0);
  });
  if (response.ok) return response;
  // A proxy in between may answer with a page of its own.
  const said = (await response.json().catch(() => ({}))) as { error?: ErrorBody };
  throw new ApiError(said.error?.message ?? `The gateway answered ${response.status}.`, response.status);
}

export async function send<T>(method: Method, path: string[], sending?: Sending): Promise<T> {
  const response = await request(method, path, sending);
  return (response.status === 204 ? undefined : await response.json()) as T;
}
