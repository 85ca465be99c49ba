import { LRUCache } from 'lru-cache';
import { pause, repeat, untilReady, within } from '#libs/async';
import { type Grant, type GrantRead, type Grants, type Logger, newId } from '#libs/contracts';
import type { Egress } from '#libs/egress';
import { type Envelope, keyIdOf } from '#libs/vault';
import { UnwrapError, type Unwrapper } from '#libs/vault/unwrap';
import { NoCredential } from '../secret.js';
import { type Client, loginNeeded } from './client.js';
import { type Asking, askForTokens, type Issue, TOKEN_TIMEOUT_MS } from './endpoint.js';
import { hasExpired, isDue, sealTokens, type Tokens, tokensIn } from './tokens.js';

const POLL_MS = 25;
const RESTED_MS_MAX = 5 * 60_000;
const WAIT_MS_MAX = TOKEN_TIMEOUT_MS + 5000;
/** How long a refresh waits for control to copy each of its two turns to SQL. */
const KEEPING_AWAITED_MS = 2000;

export interface RefresherDeps {
  grants: Grants;
  unwrapper: Unwrapper;
  egress: Egress;
  log: Logger;
  leaseMs: number;
}

/** A grant as it was read, with its tokens if it has any for this client. */
interface Found {
  grant: GrantRead;
  tokens?: Tokens;
}

/** Gives live OAuth tokens. A grant is refreshed by one replica at a time, and stored before it is used. */
export class Refresher {
  /** The calls of one replica share a refresh. */
  private readonly running = new Map<string, Promise<Tokens>>();
  /** Grants whose token endpoint has asked, by `Retry-After`, to be left alone. */
  private readonly resting = new LRUCache<string, NoCredential>({ max: 10_000, ttl: RESTED_MS_MAX });
  private readonly stopped = new AbortController();

  constructor(private readonly deps: RefresherDeps) {}

  /** What is stored now, however old. */
  async find(client: Client): Promise<Found> {
    const grant = await this.deps.grants.read(client.home, client.owner);
    if (grant.state !== 'live') return { grant };
    try {
      const tokens = tokensIn(await this.deps.unwrapper.unwrap(client.address, grant.sealed));
      return tokens.fingerprint === client.fingerprint ? { grant, tokens } : { grant };
    } catch (error) {
      if (!(error instanceof UnwrapError)) throw error;
      if (client.auth.login) throw loginNeeded(client, error.message);
      return { grant };
    }
  }

  /** Tokens that are good now, and later than any that the vendor has `refused`. Or throws `NoCredential`. */
  async tokens(client: Client, refused?: Tokens): Promise<Tokens> {
    const { tokens } = await this.find(client);
    if (tokens && isUsable(client, tokens, refused)) return tokens;
    const key = JSON.stringify([client.address, client.fingerprint]);
    let running = this.running.get(key);
    if (!running) {
      running = this.obtain(client, refused).finally(() => this.running.delete(key));
      this.running.set(key, running);
    }
    return (await within(WAIT_MS_MAX, running)) ?? Promise.reject(stillRefreshing(client));
  }

  /** Lets the refreshes in flight store their tokens. */
  async stop(): Promise<void> {
    await within(WAIT_MS_MAX, Promise.allSettled(this.running.values()));
    this.stopped.abort();
  }

  private async obtain(client: Client, refused: Tokens | undefined): Promise<Tokens> {
    for (const giveUpAt = performance.now() + WAIT_MS_MAX; performance.now() < giveUpAt;) {
      const found = await this.find(client);
      if (found.tokens && isUsable(client, found.tokens, refused)) return found.tokens;
      const tokens = found.grant.leased
        ? undefined
        : await this.refresh(client, found, refused !== undefined);
      if (tokens) return tokens;
      await pause(POLL_MS);
    }
    throw stillRefreshing(client);
  }

  /** Gives nothing if another replica, a login or a logout came first. */
  private async refresh(client: Client, found: Found, afterRefusal: boolean): Promise<Tokens | undefined> {
    const { grants, unwrapper, egress, leaseMs, log } = this.deps;
    const { home, owner, address, auth } = client;
    const { grant, tokens: old } = found;
    const asking = askingFor(client, found);
    const restKey = JSON.stringify([address, client.fingerprint, grant.login]);
    const oldOr = (fault: NoCredential): Tokens => {
      if (old && !afterRefusal && !hasExpired(old, Date.now())) return old;
      throw fault;
    };
    const lastFault = this.resting.get(restKey);
    if (lastFault) return oldOr(lastFault);
    const envelope = await unwrapper.envelopeFor(auth.login ? keyIdOf(grant.sealed) : client.keyId, address);
    const how = { holder: newId('att'), leaseMs, durable: auth.login !== undefined };
    const take = (turns: number, next: Pick<Grant, 'state' | 'sealed' | 'fault'>): Promise<boolean> => {
      const turn = { login: grant.login, turn: grant.turn + turns, ...next };
      // Between the turns the grant is in this replica's hands alone, so an outage must not end the work.
      return untilReady(() => grants.advance(home, owner, turn, how), this.stopped.signal);
    };

    if (!(await take(1, { state: 'refreshing', sealed: '', fault: '' }))) return undefined;
    const renewing = repeat(
      leaseMs / 4,
      () => grants.renewLease(home, owner, how),
      () => undefined,
    );
    try {
      // If control is behind already, it is away, and calls do not wait for it.
      const before = how.durable && grant.kept ? await this.untilKept(client, grant, 1) : 'unkept';
      if (before === 'replaced') return undefined;
      const issue = await askForTokens(egress, client, asking);
      if (issue.kind === 'issued') issue.tokens.afterRefusal = afterRefusal;
      const next = nextOf(client, grant, issue, envelope);
      if (!(await take(2, next))) return undefined;
      if (before === 'kept') await this.untilKept(client, grant, 2);
      if (issue.kind === 'issued') return issue.tokens;

      const fault = next.state === 'dead' ? loginNeeded(client, next.fault) : faultOf(client, issue);
      log.warn({ workspace: home.workspace, ...owner }, `no OAuth token was had: ${fault.message}`);
      const { retryAfterMs } = fault.body;
      if (retryAfterMs) this.resting.set(restKey, fault, { ttl: Math.min(retryAfterMs, RESTED_MS_MAX) });
      if (next.state === 'live') return oldOr(fault);
      throw fault;
    } finally {
      await renewing.stop();
    }
  }

  /** Once SQL has a turn, neither a wiped Redis nor a restored one can bring back the turn before it. */
  private async untilKept(
    client: Client,
    from: Grant,
    turns: number,
  ): Promise<'kept' | 'unkept' | 'replaced'> {
    for (const giveUpAt = performance.now() + KEEPING_AWAITED_MS; performance.now() < giveUpAt;) {
      const now = await this.deps.grants.read(client.home, client.owner).catch(() => undefined);
      // With no login, Redis is away or has yet to be refilled.
      if (now?.login) {
        if (now.login !== from.login || now.turn !== from.turn + turns) return 'replaced';
        if (now.kept) return 'kept';
      }
      await pause(POLL_MS / 5);
    }
    return 'unkept';
  }
}

function isUsable({ auth }: Client, tokens: Tokens, refused: Tokens | undefined): boolean {
  if (tokens.obtainedAt === refused?.obtainedAt) return false;
  const canRefresh = !auth.login || tokens.refresh;
  return !(canRefresh ? isDue : hasExpired)(tokens, Date.now());
}

function askingFor(client: Client, { grant, tokens }: Found): Asking {
  if (!client.auth.login) return { grant: 'client_credentials' };
  if (tokens?.refresh) return { grant: 'refresh_token', token: tokens.refresh };
  const causes: Record<Grant['state'], string> = {
    none: 'nobody has logged in',
    live: tokens
      ? 'its token has lapsed, and the vendor gave no refresh token'
      : 'its client or token endpoint has changed',
    // The old refresh token may be spent, and many vendors revoke the whole grant when they see one again.
    refreshing: 'a refresh was interrupted before its token was stored',
    dead: grant.fault,
  };
  // Before any login, what is stored is left over from client credentials.
  throw loginNeeded(client, causes[grant.login === 0 ? 'none' : grant.state]);
}

function nextOf(
  { auth }: Client,
  grant: Grant,
  issue: Issue,
  envelope: Envelope,
): Pick<Grant, 'state' | 'sealed' | 'fault'> {
  if (issue.kind === 'issued')
    return { state: 'live', sealed: sealTokens(envelope, issue.tokens), fault: '' };
  if (issue.kind === 'refused' || !auth.login)
    return { state: grant.sealed ? 'live' : 'none', sealed: grant.sealed, fault: '' };
  const fault = issue.kind === 'lost' ? `a refresh was interrupted: ${issue.cause}` : issue.cause;
  return { state: 'dead', sealed: '', fault };
}

export function faultOf({ owner }: Client, issue: Exclude<Issue, { kind: 'issued' }>): NoCredential {
  if (issue.kind === 'refused') return issue.fault;
  const reason = `the token endpoint of ${owner.connection} gave no token: ${issue.cause}`;
  return new NoCredential(reason, 'Try again.', issue.kind === 'lost' ? 'vendor_unreachable' : undefined);
}

export function stillRefreshing({ owner }: Pick<Client, 'owner'>): NoCredential {
  const reason = `the token of ${owner.connection} is still being refreshed`;
  return new NoCredential(reason, 'Try again shortly.', 'not_ready', 1000);
}
