import { Issuer } from '#libs/testkit';

export const CONSOLE_CLIENT_ID = 'console';

/** For `Issuer.start({clients})`. A native client takes its redirects on any port of 127.0.0.1. */
export const consoleClient = (workspaces = ['acme']) => ({
  client_id: CONSOLE_CLIENT_ID,
  application_type: 'native' as const,
  token_endpoint_auth_method: 'none' as const,
  redirect_uris: workspaces.map((name) => `http://127.0.0.1/console/${name}/callback`),
});

/** What the console's pages do, with no browser: it keeps the cookies and the CSRF token. */
export class Tab {
  readonly cookies = new Map<string, string>();
  csrfToken?: string;
  bearer?: string;

  constructor(
    public url: string,
    public origin = url,
  ) {}

  send(method: string, path: string, body = undefined, headers = {}) {
    return this.request(method, `/admin/v1${path}`, body, headers);
  }

  async request(method: string, path: string, body = undefined, headers = {}) {
    const all = {
      authorization: this.bearer && `Bearer ${this.bearer}`,
      cookie: [...this.cookies].map((pair) => pair.join('=')).join('; '),
      'x-csrf-token': this.csrfToken,
      ...(method !== 'GET' && { origin: this.origin }),
      ...(body && { 'content-type': 'application/json' }),
      ...headers,
    };
    const response = await fetch(this.url + path, {
      method,
      headers: Object.entries(all).filter(([, value]) => value),
      body: body && JSON.stringify(body),
    });
    for (const cookie of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(cookie);
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    const text = await response.text();
    const isJson = /^application\/json(;|$)/.test(response.headers.get('content-type'));
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: isJson ? JSON.parse(text) : undefined,
    };
  }

  async open(given: object, headers = {}) {
    const answer = await this.send('POST', '/session', given, headers);
    this.csrfToken = answer.body.csrfToken ?? this.csrfToken;
    return answer;
  }

  openLink(url: string) {
    return this.open({ link: new URLSearchParams(new URL(url).hash.slice(1)).get('link') });
  }

  /** Gives the issuer's page. */
  async begin(terms = {}): Promise<URL> {
    const { status, body } = await this.send('POST', '/sign-in', { workspace: 'acme', ...terms });
    expect([status, body]).toEqual([200, { url: expect.any(String) }]);
    return new URL(body.url);
  }

  /** Gives the path and query that the issuer sends `account` back to. */
  async visit(issuer: Issuer, account: string, page: URL): Promise<string> {
    const { url } = await issuer.browse(page, account, `${this.origin}/console/`);
    return url.pathname + url.search;
  }

  async signIn(issuer: Issuer, account: string, terms = {}) {
    return this.open({ callback: await this.visit(issuer, account, await this.begin(terms)) });
  }
}
