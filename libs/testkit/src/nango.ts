import { request as send } from 'undici';
import { MockBroker, type Reply } from './broker.js';
import { type Seen, Vendor } from './vendor.js';

const ALWAYS_FORWARDED = ['content-type', 'mcp-session-id', 'x-request-id', 'x-correlation-id'];
const NEVER_FORWARDED = ['connection', 'keep-alive', 'transfer-encoding', 'content-length'];
const PREFIX = 'nango-proxy-';

const refusal = (status: number, code: string): Reply => ({
  status,
  body: { error: { code, message: code } },
});

/** Nango with one integration, `shop`, whose provider is at `vendorUrl`. Account `acme-shop` is workspace acme's. */
export class MockNango extends MockBroker {
  static readonly VENDOR_TOKEN = 'CANARY-held-by-nango-88e0';

  /** Each connection's tags, by its id. */
  readonly accounts = new Map<string, Record<string, string>>([['acme-shop', { workspace_id: 'acme' }]]);
  /** The account's flag `proxy-forward-all-response-headers`. */
  forwardsHeaders = true;
  usesSharedApp = false;

  private constructor(
    server: Vendor,
    private readonly vendorUrl: string,
  ) {
    super(server);
  }

  static async start(vendorUrl: string): Promise<MockNango> {
    return new MockNango(await Vendor.start(), vendorUrl);
  }

  protected answer(request: Seen, { pathname, searchParams }: URL): Reply | Promise<Reply> {
    if (request.headers.authorization !== `Bearer ${MockBroker.KEY}`) return refusal(401, 'unknown_account');
    if (pathname.startsWith('/proxy/')) return this.proxy(request);
    const route = `${request.method} ${pathname}`;
    if (route === 'GET /connections') {
      const connections = [...this.accounts]
        .filter(([id]) => id === (searchParams.get('connectionId') ?? id))
        .map(([id, tags]) => ({
          connection_id: id,
          provider_config_key: 'shop',
          provider: 'shop',
          errors: [],
          tags,
        }));
      return { status: 200, body: { connections } };
    }
    if (route === 'GET /integrations/shop') {
      const [client_id, client_secret] = this.usesSharedApp ? ['', ''] : ['own-app', 'CANARY-own-app-secret'];
      const credentials = searchParams.has('include')
        ? { type: 'OAUTH2', client_id, client_secret }
        : undefined;
      return { status: 200, body: { data: { unique_key: 'shop', provider: 'shop', credentials } } };
    }
    const deleted = /^DELETE \/connections\/([^/]+)$/.exec(route)?.[1];
    if (deleted === undefined) return refusal(404, 'not_found');
    return searchParams.get('provider_config_key') === 'shop' &&
      this.accounts.delete(decodeURIComponent(deleted))
      ? { status: 200, body: { success: true } }
      : refusal(400, 'unknown_connection');
  }

  private async proxy({ method, url, headers, body }: Seen): Promise<Reply> {
    if (headers['provider-config-key'] !== 'shop') return refusal(404, 'unknown_provider_config');
    if (!this.accounts.has(String(headers['connection-id']))) return refusal(400, 'server_error');
    const forwarded = Object.entries(headers)
      .filter(([name]) => name.startsWith(PREFIX))
      .map(([name, value]) => [name.slice(PREFIX.length), String(value)] as const);
    const to = this.vendorUrl + url.slice('/proxy'.length);
    try {
      const answer = await send(to, {
        method,
        headers: { authorization: `Bearer ${MockNango.VENDOR_TOKEN}`, ...Object.fromEntries(forwarded) },
        body: rewritten(body, headers['content-type']),
        reset: true,
      });
      const keepsAll = this.forwardsHeaders || answer.statusCode >= 400;
      const kept = Object.entries(answer.headers).filter(([name]) =>
        keepsAll ? !NEVER_FORWARDED.includes(name) : ALWAYS_FORWARDED.includes(name),
      );
      const bytes = Buffer.from(await answer.body.arrayBuffer());
      return { status: answer.statusCode, headers: Object.fromEntries(kept), body: bytes };
    } catch {
      const lost = { message: 'socket hang up', stack: 'Error: socket hang up', code: 'ECONNRESET' };
      return { status: 500, body: { ...lost, url: `${to}?key=${MockNango.VENDOR_TOKEN}`, method } };
    }
  }
}

/** A body that Nango's parsers do not know by its type is lost. */
function rewritten(body: string, type = ''): string | undefined {
  if (type.includes('json')) return JSON.stringify(JSON.parse(body));
  return type.includes('urlencoded') ? new URLSearchParams(body).toString() : undefined;
}
