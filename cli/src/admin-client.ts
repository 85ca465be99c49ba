import { request } from 'undici';
import { ErrorBody, messageOf } from '#libs/contracts';
import { EXIT, Failure } from './exit.js';

// An apply compiles whole OpenAPI documents before it answers.
const ANSWER_TIMEOUT_MS = 180_000;

type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';

/** The admin API said no, or could not serve the request. */
export class AdminRefusal extends Failure {
  constructor(
    readonly body: ErrorBody,
    status: number,
  ) {
    super(body.message, status < 500 ? EXIT.invalid : EXIT.trouble);
  }
}

/** Control's admin API. A path is a list of segments under `/admin/v1/workspaces`. */
export class AdminClient {
  constructor(
    readonly url: string,
    readonly token: string,
    private readonly base: string[] = [],
  ) {}

  /** The same API, with paths that begin inside one workspace. */
  within(workspace: string): AdminClient {
    return new AdminClient(this.url, this.token, [workspace]);
  }

  get<T>(path: string[], query: Record<string, string | number | undefined> = {}): Promise<T> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    return this.send('GET', path, undefined, Object.fromEntries(given));
  }

  async send<T>(method: Method, path: string[], body?: object, query?: object): Promise<T> {
    const segments = [...this.base, ...path];
    // A URL cannot carry these as names: they would lead to another route.
    const lost = segments.find((segment) => /^\.{0,2}$/.test(segment));
    if (lost !== undefined) throw new Failure(`"${lost}" is not a name or an id.`);
    const root = `${this.url.replace(/\/+$/, '')}/admin/v1/workspaces`;
    let status: number, text: string;
    try {
      const response = await request([root, ...segments.map(encodeURIComponent)].join('/'), {
        method,
        query,
        headers: {
          authorization: `Bearer ${this.token}`,
          ...(body && { 'content-type': 'application/json' }),
        },
        body: body && JSON.stringify(body),
        headersTimeout: ANSWER_TIMEOUT_MS,
      });
      [status, text] = [response.statusCode, await response.body.text()];
    } catch (error) {
      throw new Failure(`Cannot reach the admin API at ${this.url}: ${causeOf(error)}`);
    }
    return this.answerOf(status, text) as T;
  }

  private answerOf(status: number, text: string): unknown {
    if (status === 204) return undefined;
    const stranger = new Failure(`${this.url} answered ${status}, and not as Counterfoil's admin API does.`);
    let answer: { error?: unknown } | null;
    try {
      answer = JSON.parse(text) as typeof answer;
    } catch {
      throw stranger;
    }
    if (status < 300) return answer;
    const error = ErrorBody.safeParse(answer?.error);
    throw error.success ? new AdminRefusal(error.data, status) : stranger;
  }
}

/** A failure to connect to a name with several addresses has no message of its own. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}
