import { lookup } from 'node:dns/promises';
import {
  createLocalJWKSet,
  type CryptoKey,
  errors,
  type JSONWebKeySet,
  type JWSHeaderParameters,
} from 'jose';
import { LRUCache } from 'lru-cache';
import { Agent, request } from 'undici';
import { Batcher, pause } from '#libs/async';
import { type Logger, messageOf, NotReady, type SignIn } from '#libs/contracts';
import { AddressRefused, connectorFor, isPublicAddress } from '#libs/dial';

const FRESH_MS = 5 * 60_000;
const USABLE_MS = 60 * 60_000;
const FETCHES_APART_MS = 1000;
const FETCH_TIMEOUT_MS = 5000;
const DOCUMENT_BYTES_MAX = 256 * 1024;
const WAITING_MAX = 1024;

type Source = Pick<SignIn, 'issuer' | 'jwksUrl' | 'allowPrivate'>;

/** The public keys of the issuers that workspaces trust. Whatever keeps it from knowing them is `NotReady`. */
export class IssuerKeys {
  private readonly sets = new LRUCache<string, KeySet>({ max: 1024 });
  private readonly guarded = agentFor(isPublicAddress);
  private readonly unguarded = agentFor(() => true);

  constructor(
    private readonly log: Logger,
    private readonly now = () => performance.now(),
  ) {}

  /** The keys that could have signed under `header`. There are none only if the issuer has just said so. */
  matching(source: Source, header: JWSHeaderParameters): Promise<CryptoKey[]> {
    // By all three, or one workspace could supply the keys for another's issuer.
    const id = JSON.stringify([source.issuer, source.jwksUrl, source.allowPrivate]);
    let set = this.sets.get(id);
    if (!set) this.sets.set(id, (set = new KeySet(source, this.dispatcherFor(source), this.log, this.now)));
    return set.matching(header);
  }

  /** For any request to an issuer. It bounds the answer, and refuses a private address unless that is allowed. */
  dispatcherFor({ allowPrivate }: Source): Agent {
    return allowPrivate ? this.unguarded : this.guarded;
  }

  async close(): Promise<void> {
    await Promise.all([this.guarded.destroy(), this.unguarded.destroy()]);
  }
}

function agentFor(admits: (address: string) => boolean): Agent {
  const connect = connectorFor((hostname) => lookup(hostname, { all: true }), admits);
  return new Agent({ connect, maxResponseSize: DOCUMENT_BYTES_MAX });
}

class KeySet {
  private find = createLocalJWKSet({ keys: [] });
  private readonly fetches = new Batcher<void>(() => this.fetch(), Infinity);
  private url?: string;
  private fault?: string;
  private fetchedAt = -Infinity;
  private triedAt = -Infinity;
  private waiting = 0;

  constructor(
    private readonly source: Source,
    private readonly dispatcher: Agent,
    private readonly log: Logger,
    private readonly now: () => number,
  ) {}

  async matching(header: JWSHeaderParameters): Promise<CryptoKey[]> {
    const ageMs = this.now() - this.fetchedAt;
    if (ageMs < USABLE_MS) {
      if (ageMs >= FRESH_MS) await this.renew();
      const keys = await this.known(header);
      if (keys.length > 0) return keys;
    }
    await this.refetch();
    return this.known(header);
  }

  // In an outage the old keys serve, and nobody waits on the issuer.
  private async renew(): Promise<void> {
    if (this.fault === undefined) await this.refetch().catch(() => undefined);
    else if (this.waiting === 0) this.refetch().catch(() => undefined);
  }

  /** Waits for a fetch that starts after now, so a key that was published a moment ago is never missed. */
  private async refetch(): Promise<void> {
    if (this.waiting >= WAITING_MAX) throw new NotReady("too many tokens are waiting for the issuer's keys");
    this.waiting++;
    await this.fetches.add().finally(() => this.waiting--);
  }

  private async known(header: JWSHeaderParameters): Promise<CryptoKey[]> {
    try {
      return [await this.find(header)];
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey) return [];
      if (!(error instanceof errors.JWKSMultipleMatchingKeys))
        throw new NotReady("the issuer's key cannot be read", error);
      const keys = [];
      for await (const key of error) keys.push(key);
      return keys;
    }
  }

  private async fetch(): Promise<void> {
    // Anyone can send a token that names an unknown key, and the issuer must not be flooded for it.
    await pause(Math.max(this.triedAt + FETCHES_APART_MS - this.now(), 0));
    this.triedAt = this.now();
    const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS);
    try {
      this.url ??= this.source.jwksUrl ?? (await this.discover(signal));
      const document = await this.get(this.url, signal);
      if (!document) throw new Error('its JWKS is not found');
      this.find = createLocalJWKSet(document as JSONWebKeySet);
      this.fetchedAt = this.now();
      this.fault = undefined;
    } catch (error) {
      const cause =
        error instanceof AddressRefused
          ? 'its address is private, and "allow_private" is not set'
          : messageOf(error);
      if (cause !== this.fault)
        this.log.error({ issuer: this.source.issuer, cause }, "an issuer's keys cannot be fetched");
      this.fault = cause;
      this.url = undefined;
      throw new NotReady("the issuer's keys cannot be fetched", error);
    }
  }

  private async discover(signal: AbortSignal): Promise<string> {
    const { issuer, allowPrivate } = this.source;
    const { origin, pathname } = new URL(issuer);
    const path = pathname.replace(/\/$/, '');
    const metadata = ((await this.get(`${origin}${path}/.well-known/openid-configuration`, signal)) ??
      (await this.get(`${origin}/.well-known/oauth-authorization-server${path}`, signal))) as
      { issuer?: unknown; jwks_uri?: unknown } | undefined;
    if (!metadata) throw new Error('it publishes no metadata; set "jwks_url"');
    if (metadata.issuer !== issuer) throw new Error('its metadata names another issuer');
    const url = String(metadata.jwks_uri);
    if (!(allowPrivate ? /^https?:\/\// : /^https:\/\//).test(url))
      throw new Error('its metadata has no https:// jwks_uri');
    return url;
  }

  /** Undefined for a 404. No redirect is followed. */
  private async get(url: string, signal: AbortSignal): Promise<unknown> {
    const { dispatcher } = this;
    const headers = { accept: 'application/json, application/jwk-set+json', 'user-agent': 'counterfoil' };
    const { statusCode, body } = await request(url, { dispatcher, signal, headers });
    const text = await body.text();
    if (statusCode === 404) return undefined;
    if (statusCode !== 200) throw new Error(`it answered ${statusCode}`);
    try {
      return JSON.parse(text);
    } catch {
      throw new Error('its answer is not JSON');
    }
  }
}
