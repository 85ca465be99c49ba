import { MockBroker, type Reply } from './broker.js';
import { type Seen, Vendor } from './vendor.js';

interface Account {
  userId: string;
  isManaged?: boolean;
  isShared?: boolean;
  status?: string;
}

const PAGE_SIZE = 2;

const refusal = (status: number, slug: string): Reply => ({
  status,
  body: { error: { message: slug, slug, status } },
});

const toolOf = (slug: string, tags: string[]) => ({
  slug,
  name: slug.toLowerCase().replaceAll('_', ' '),
  description: `Does ${slug}.`,
  input_parameters: {
    type: 'object',
    properties: { id: { type: 'string' }, limit: { type: 'integer' } },
  } as object,
  tags,
  toolkit: { slug: 'notes' },
});

/** Composio with one toolkit, `notes`, at one version. Account `ca_acme` is user acme's. */
export class MockComposio extends MockBroker {
  static readonly VERSION = '20260901_00';

  readonly accounts = new Map<string, Account>([['ca_acme', { userId: 'acme' }]]);
  /** The accounts whose grant at the vendor was revoked, and not only hidden. */
  readonly revoked: string[] = [];
  readonly tools = [
    toolOf('NOTES_GET_NOTE', ['readOnlyHint']),
    toolOf('NOTES_DELETE_NOTE', ['destructiveHint']),
    toolOf('NOTES_CREATE_NOTE', ['createHint']),
    toolOf('NOTES_LIST_NOTES', ['readOnlyHint', 'important']),
  ];

  static async start(): Promise<MockComposio> {
    return new MockComposio(await Vendor.start());
  }

  protected answer({ method, headers, body }: Seen, { pathname, searchParams }: URL): Reply {
    if (headers['x-api-key'] !== MockBroker.KEY) return refusal(401, 'HTTP_Unauthorized');
    const [, route, name = ''] = /^(\w+ \/\w+(?:\/execute)?)(?:\/(.+))?$/.exec(`${method} ${pathname}`) ?? [];
    switch (route) {
      case 'GET /tools':
        return this.listTools(searchParams);
      case 'POST /tools/execute':
        return this.execute(name, JSON.parse(body) as Record<string, string>);
      case 'GET /connected_accounts':
        return this.listAccounts(searchParams);
      case 'DELETE /connected_accounts': {
        if (!this.accounts.delete(name)) return refusal(404, 'ConnectedAccount_ResourceNotFound');
        const revokes = searchParams.get('revoke_on_delete') === 'true';
        if (revokes) this.revoked.push(name);
        return { status: 200, body: { success: true, ...(revokes && { revoke_job_id: 'job_1' }) } };
      }
      default:
        return refusal(404, 'NotFound');
    }
  }

  private listTools(query: URLSearchParams): Reply {
    const version = query.get('toolkit_versions[notes]');
    const all = query.get('toolkit_slug') === 'notes' && version === MockComposio.VERSION ? this.tools : [];
    const from = Number(query.get('cursor'));
    const items = all.slice(from, from + PAGE_SIZE).map((tool) => ({ ...tool, version }));
    return {
      status: 200,
      body: { items, next_cursor: from + PAGE_SIZE < all.length ? String(from + PAGE_SIZE) : null },
    };
  }

  private listAccounts(query: URLSearchParams): Reply {
    const items = [...this.accounts]
      .filter(([id]) => id === (query.get('connected_account_ids') ?? id))
      .filter(([, { userId }]) => userId === (query.get('user_ids') ?? userId))
      .filter(([, { isShared }]) => !isShared || query.get('account_type') === 'ALL')
      .map(([id, { isManaged = false, isShared, status = 'ACTIVE' }]) => ({
        id,
        status,
        is_disabled: false,
        toolkit: { slug: 'notes' },
        auth_config: { id: 'ac_1', auth_scheme: 'OAUTH2', is_composio_managed: isManaged },
        experimental: { account_type: isShared ? 'SHARED' : 'PRIVATE' },
      }));
    return { status: 200, body: { items, next_cursor: null } };
  }

  /** The note `missing` cannot be read. */
  private execute(slug: string, order: Record<string, unknown>): Reply {
    if (!this.tools.some((tool) => tool.slug === slug)) return refusal(404, 'Tool_ToolNotFound');
    if (this.accounts.get(String(order.connected_account_id))?.userId !== order.user_id)
      return refusal(400, 'ActionExecute_ConnectedAccountNotFound');
    const successful = (order.arguments as { id?: string }).id !== 'missing';
    const [data, error] = successful ? [{ slug, arguments: order.arguments }, null] : [{}, 'No such note'];
    return { status: 200, body: { successful, data, error, log_id: 'log_1' } };
  }
}
