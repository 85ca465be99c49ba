import { type Dispatcher, request } from 'undici';
import { ErrorBody, messageOf } from '#libs/contracts';
import { EXIT, Failure } from './exit.js';

// An apply compiles whole OpenAPI documents before it answers.
const ANSWER_TIMEOUT_MS = 180_000;

type Query = Record<string, string | number | undefined>;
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

/** Control's admin API. A path is a list of segments, by default under `/admin/v1/workspaces`. */
export class AdminClient {
  readonly token: string;

  /** During a rotation `tokens` has several, with spaces between. The first is sent. */
  constructor(
    readonly url: string,
    tokens: string,
    private readonly base = ['workspaces'],
  ) {
    this.token = tokens.replace(/(?<=\S) .*/, '');
  }

  /** The same API, with paths that begin inside one workspace. */
  within(workspace: string): AdminClient {
    return this.at('workspaces', workspace);
  }

  /** The same API, with paths that begin at these segments under `/admin/v1`. */
  at(...base: string[]): AdminClient {
    return new AdminClient(this.url, this.token, base);
  }

  get<T>(path: string[], query?: Query): Promise<T> {
    return this.send('GET', path, undefined, query);
  }

  async send<T>(method: Method, path: string[], body?: object, query?: Query): Promise<T> {
    return (await this.answerOf(await this.open(method, path, body, query))) as T;
  }

  /** An answer of any length, as it arrives. */
  async *download(path: string[], query?: Query): AsyncGenerator<Buffer> {
    const response = await this.open('GET', path, undefined, query);
    if (response.statusCode !== 200) await this.answerOf(response);
    try {
      yield* response.body;
    } catch (error) {
      throw new Failure(
        `The download broke off (${causeOf(error)}). Try again; control's log has the cause.`,
      );
    }
  }

  private async open(
    method: Method,
    path: string[],
    body?: object,
    query: Query = {},
  ): Promise<Dispatcher.ResponseData> {
    const segments = [...this.base, ...path];
    // A URL cannot carry these as names: they would lead to another route.
    const lost = segments.find((segment) => /^\.{0,2}$/.test(segment));
    if (lost !== undefined) throw new Failure(`"${lost}" is not a name or an id.`);
    const root = `${this.url.replace(/\/+$/, '')}/admin/v1`;
    return request([root, ...segments.map(encodeURIComponent)].join('/'), {
      method,
      query: Object.fromEntries(Object.entries(query).filter(([, value]) => value !== undefined)),
      headers: {
        authorization: `Bearer ${this.token}`,
        ...(body && { 'content-type': 'application/json' }),
      },
      body: body && JSON.stringify(body),
      headersTimeout: ANSWER_TIMEOUT_MS,
    }).catch((error: unknown) => this.unreachable(error));
  }

  private unreachable(error: unknown): never {
    throw new Failure(`Cannot reach the admin API at ${this.url}: ${causeOf(error)}`);
  }

  private async answerOf({ statusCode: status, body }: Dispatcher.ResponseData): Promise<unknown> {
    const text = await body.text().catch((error: unknown) => this.unreachable(error));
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
