import { lookup } from 'node:dns/promises';
import { Agent } from 'undici';
import { type Connection, type FixedAuth, merged, Refusal, type VendorRequest } from '#libs/contracts';
import { connectorFor, isPublicAddress, type Resolver } from '#libs/dial';
import type { Flow } from '#libs/flow';
import type { Plaintext } from '#libs/vault/unwrap';
import { type Answer, answerOf, first, shownHeadersOf } from './answer.js';
import { type Credential, UNCARRIABLE } from './credential.js';
import { type NotSent, notSentBy, reasonOf, type Unknown } from './failure.js';
import { addCredential, type Destination, outgoingOf } from './outgoing.js';
import { type Hop, hopAfter, type Repeatable } from './redirect.js';
import { Scrubber } from './scrubber.js';
import { type Tap, transfer } from './transfer.js';

/** `reason` is safe to show: it holds no secret and no URL. */
export type Exchange = Answer | NotSent | Unknown;

interface SendOptions {
  /** For the request and all its redirects. */
  timeoutMs?: number;
  /** Decides which redirects are followed. Without it, none is. */
  repeatable?: Repeatable;
  tap?: Tap;
  /** Where the vendor's request id is, if not in any of the usual headers. */
  requestIdHeaders?: string[];
  /** The headers that the answer is to keep, in lower case. */
  showHeaders?: string[];
}

/** The only way out to a vendor. It never tries a request again. */
export class Egress {
  // Two pools, so that a guarded connection never borrows a socket that was opened unguarded.
  private readonly guarded: Agent;
  private readonly unguarded: Agent;

  constructor(resolve: Resolver = (hostname) => lookup(hostname, { all: true })) {
    // The connection's own timeout bounds the whole exchange.
    const untimed = { headersTimeout: 0, bodyTimeout: 0 };
    this.guarded = new Agent({ ...untimed, connect: connectorFor(resolve, isPublicAddress) });
    this.unguarded = new Agent({ ...untimed, connect: connectorFor(resolve, () => true) });
  }

  async send(
    connection: Destination & Pick<Connection, 'hosts'>,
    request: VendorRequest,
    credential: Credential | undefined,
    signal: AbortSignal,
    { timeoutMs = connection.timeoutMs, repeatable, ...reading }: SendOptions = {},
  ): Promise<Exchange> {
    const dispatcher = connection.allowPrivate ? this.unguarded : this.guarded;
    const endsAt = performance.now() + timeoutMs;
    let hop: Hop = {
      outgoing: outgoingOf(connection, request),
      repeatable: repeatable ?? 'never',
      isHome: true,
      trail: [],
    };
    /** The redirect that stands if the request after it comes to nothing. */
    let last: Answer | undefined;
    /** A write's 303. The vendor may have done the work, whatever becomes of fetching its result. */
    let done: Answer | undefined;
    for (;;) {
      const leftMs = last ? Math.max(Math.ceil(endsAt - performance.now()), 1) : timeoutMs;
      const sent = await exchangeOnce(dispatcher, hop, credential, leftMs, signal, reading);
      if (sent.kind !== 'answered') {
        const standing = done ?? (sent.kind === 'not_sent' ? last : undefined);
        return standing ? { ...standing, unfollowed: sent.reason } : sent;
      }
      const { location, ...answer } = sent;
      const next = repeatable && hopAfter(hop, sent, connection, () => credential?.scrubber());
      if (typeof next !== 'object') {
        if (!done || answer.status < 300) return merged(answer, { unfollowed: next });
        return { ...done, unfollowed: next ?? `its address answered ${answer.status}` };
      }
      if (next.repeatable !== hop.repeatable) done = answer;
      [hop, last] = [next, answer];
    }
  }

  /** Posts once, and leaves the answer to `flow`. Gives the scrubber that all of it must pass, or throws unsent. */
  stream(
    destination: Destination,
    { path, headers, body }: { path: string; headers: Record<string, string>; body: Buffer },
    credential: { auth: FixedAuth; secret: Plaintext } | undefined,
    flow: Flow,
  ): Scrubber | undefined {
    const outgoing = outgoingOf(destination, { method: 'POST', target: path, headers });
    if (credential && !addCredential(outgoing, credential.auth, credential.secret.reveal()))
      throw new Refusal(
        'secret_unavailable',
        `The call was not sent: secret ${credential.auth.secret} ${UNCARRIABLE}.`,
      );
    const dispatcher = destination.allowPrivate ? this.unguarded : this.guarded;
    flow.send(dispatcher, { ...outgoing, body, silenceMsMax: destination.timeoutMs });
    return credential && new Scrubber(credential.auth, credential.secret.reveal());
  }

  async close(): Promise<void> {
    await Promise.all([this.guarded.destroy(), this.unguarded.destroy()]);
  }
}

async function exchangeOnce(
  dispatcher: Agent,
  { outgoing: bare, isHome, trail }: Hop,
  credential: Credential | undefined,
  timeoutMs: number,
  signal: AbortSignal,
  { tap, requestIdHeaders, showHeaders }: SendOptions,
): Promise<(Answer & { location: string | undefined }) | NotSent | Unknown> {
  const outgoing = { ...bare, headers: Object.assign({}, bare.headers) };
  const reason = credential && isHome ? await credential.putOn(outgoing) : undefined;
  if (reason !== undefined) return { kind: 'not_sent', code: 'secret_unavailable', reason };
  const transferred = await transfer(dispatcher, outgoing, timeoutMs, signal, tap);
  switch (transferred.kind) {
    case 'unwritten':
      return notSentBy(transferred.fault);
    case 'unanswered':
      return { kind: 'unknown', reason: reasonOf(transferred.fault) };
    case 'received': {
      const renewed = transferred.status === 401 && isHome && (await credential?.renew());
      return {
        location: first(transferred.headers.location),
        ...(await answerOf(transferred, credential?.scrubber(), requestIdHeaders)),
        ...(showHeaders && { headers: shownHeadersOf(transferred, showHeaders, credential?.scrubber()) }),
        ...(renewed && { renewed }),
        ...(trail.length > 0 && { redirects: trail.length }),
      };
    }
  }
}
