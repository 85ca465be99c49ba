import { createHmac, randomBytes } from 'node:crypto';
import { type People, type Tables, type Visitor, visitorOf } from '#libs/admin';
import { type Bearer, hashKey } from '#libs/auth';
import {
  accountIdOf,
  CONSOLE_PATH,
  type Id,
  newId,
  Refusal,
  type Role,
  type SignedIn,
  type SignIn,
} from '#libs/contracts';
import type { SessionRow, SessionTable, WorkspaceRow } from '#libs/sql';

const LINK_MS = 10 * 60_000;
const HELD_MAX = 100;

export interface LinkTerms {
  /** One of the workspace's `people`, who then decides under their own name. */
  person?: string;
  role?: Exclude<Role, 'approver'>;
  next?: string;
}

/** What a session rests on. It holds no rights: they are worked out at each request. */
type Basis =
  | { via: 'oidc'; signedIn: SignedIn; groups: string[]; terms: string }
  | { via: 'personal_token'; tokenHash: string }
  | { via: 'link'; role?: LinkTerms['role']; token?: { id: Id<'tok'>; hash: string } };

export interface Session extends Visitor {
  workspace: string;
  via: Basis['via'];
  expiresAt: number;
}

/** Neither is any use alone. A browser gives a cookie to every port of a host, and its storage to one. */
export interface SessionKeys {
  cookie: string;
  csrfToken: string;
}

export interface Opened {
  session: Session;
  keys: SessionKeys;
  next: string;
}

interface SessionDeps {
  table: SessionTable;
  tokens: Tables['tokens'];
  people: People;
  adminTokens: string[];
  lifetimeMs: number;
  now: () => number;
}

/** The console's sessions and one-time links. They are in SQL, as hashes, so every replica knows them. */
export class Sessions {
  constructor(private readonly deps: SessionDeps) {}

  /** The link, and its session, last only while control takes `adminToken`. */
  async createLink(
    home: WorkspaceRow,
    terms: LinkTerms,
    adminToken: string,
  ): Promise<{ token: string; expiresAt: number }> {
    if (terms.person !== undefined) await this.deps.people.mustHave(home, terms.person);
    const [token, expiresAt] = [`cf_link_${newSecret()}`, this.deps.now() + LINK_MS];
    await this.store({
      hash: hashKey(token),
      kind: 'link',
      workspace: home.workspace,
      holder: markOf(adminToken),
      body: JSON.stringify({ format: 1, ...terms }),
      expires_at: expiresAt,
    });
    return { token, expiresAt };
  }

  async openByLink(link: string): Promise<Opened> {
    const row = await this.deps.table.take('link', hashKey(link));
    if (!row || row.expires_at <= this.deps.now() || !this.isAdminsMark(row.holder)) {
      const message = 'This link has been used, or has expired. Run "counterfoil console" for a new one.';
      throw new Refusal('unauthorized', message);
    }
    const { workspace, holder } = row;
    const { person, role, next } = JSON.parse(row.body) as LinkTerms;
    if (person === undefined)
      return this.open(workspace, holder, { via: 'link', role: role ?? 'admin' }, next);
    // A personal token that nobody sees, so the ledger shows who was let in, and "people revoke" ends it.
    const token = { id: newId('tok'), hash: hashKey(newSecret()) };
    await this.deps.tokens.create({ ...token, workspace, person }, 'admin');
    return this.open(workspace, holder, { via: 'link', role, token }, next);
  }

  async openByPersonalToken(token: string): Promise<Opened> {
    const holder = await this.deps.people.holderOf(token);
    if (!holder) throw new Refusal('unauthorized', 'That is not a current personal token.');
    const tokenHash = hashKey(token);
    return this.open(holder.workspace, tokenHash, { via: 'personal_token', tokenHash });
  }

  openByIssuer(
    workspace: string,
    signIn: SignIn,
    { signedIn, groups }: Bearer,
    next?: string,
  ): Promise<Opened> {
    const basis = { via: 'oidc', signedIn, groups, terms: termsOf(signIn) } as const;
    return this.open(workspace, accountIdOf(signedIn), basis, next);
  }

  async find(keys: SessionKeys): Promise<Session | undefined> {
    const row = await this.deps.table.find('session', hashOf(keys));
    return row && row.expires_at > this.deps.now() ? this.sessionOf(row) : undefined;
  }

  async end(keys: SessionKeys): Promise<void> {
    const row = await this.deps.table.take('session', hashOf(keys));
    if (row) await this.release(row);
  }

  private async open(workspace: string, holder: string, basis: Basis, next?: string): Promise<Opened> {
    const keys = { cookie: newSecret(), csrfToken: newSecret() };
    const row: SessionRow = {
      hash: hashOf(keys),
      kind: 'session',
      workspace,
      holder,
      body: JSON.stringify({ format: 1, ...basis }),
      expires_at: this.deps.now() + this.deps.lifetimeMs,
    };
    const session = await this.sessionOf(row);
    if (!session?.roles.length) {
      await this.release(row);
      const who = session?.signedIn?.name ?? session?.signedIn?.subject ?? 'That person';
      throw new Refusal('forbidden', `${who} has no role in workspace ${workspace}. Ask one of its admins.`);
    }
    await this.store(row);
    return { session, keys, next: next ?? `${CONSOLE_PATH}/${workspace}` };
  }

  private async store(row: SessionRow): Promise<void> {
    for (const removed of await this.deps.table.add(row, HELD_MAX, this.deps.now()))
      await this.release(removed);
  }

  private async release({ workspace, body }: SessionRow): Promise<void> {
    const { token } = JSON.parse(body) as Extract<Basis, { via: 'link' }>;
    if (token) await this.deps.tokens.revoke(workspace, token.id, 'admin');
  }

  private async sessionOf(row: SessionRow): Promise<Session | undefined> {
    const basis = JSON.parse(row.body) as Basis & { format: number };
    const visitor = basis.format === 1 ? await this.visitorOf(row, basis) : undefined;
    return visitor && { ...visitor, workspace: row.workspace, via: basis.via, expiresAt: row.expires_at };
  }

  private async visitorOf({ workspace, holder }: SessionRow, basis: Basis): Promise<Visitor | undefined> {
    if (basis.via === 'personal_token') return this.approverWith(basis.tokenHash, []);
    if (basis.via === 'link') {
      if (!this.isAdminsMark(holder)) return undefined;
      const roles = basis.role ? [basis.role] : [];
      if (basis.token) return this.approverWith(basis.token.hash, roles);
      return basis.role && { person: { name: basis.role, groups: [] }, roles };
    }
    const roster = await this.deps.people.rosterNamed(workspace);
    if (!roster?.signIn?.admin || termsOf(roster.signIn) !== basis.terms) return undefined;
    return visitorOf(basis, roster.signIn.admin, roster.people);
  }

  private async approverWith(tokenHash: string, more: Role[]): Promise<Visitor | undefined> {
    const holder = await this.deps.people.holderOfHash(tokenHash);
    return holder && { person: holder.person, roles: [...more, 'approver'] };
  }

  private isAdminsMark(mark: string): boolean {
    return this.deps.adminTokens.some((token) => markOf(token) === mark);
  }
}

function newSecret(): string {
  return randomBytes(32).toString('hex');
}

function hashOf({ cookie, csrfToken }: SessionKeys): string {
  return hashKey(JSON.stringify([cookie, csrfToken]));
}

function markOf(adminToken: string): string {
  return createHmac('sha256', adminToken).update('console link').digest('hex').slice(0, 16);
}

/** What the access token was checked against. Under other terms it might not have passed. */
function termsOf({ issuer, jwksUrl, groupsClaim, admin }: SignIn): string {
  return hashKey(
    JSON.stringify([issuer, jwksUrl, groupsClaim, admin?.audience.names, admin?.audience.requiredScope]),
  );
}
