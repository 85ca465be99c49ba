import { lookup } from 'node:dns/promises';
import { Agent } from 'undici';
import { type FixedAuth, Refusal, type VendorRequest } from '#libs/contracts';
import { connectorFor, isPublicAddress, type Resolver } from '#libs/dial';
import type { Flow } from '#libs/flow';
import type { Plaintext } from '#libs/vault/unwrap';
import { type Answer, answerOf } from './answer.js';
import { type Credential, UNCARRIABLE } from './credential.js';
import { type NotSent, notSentBy, reasonOf, type Unknown } from './failure.js';
import { addCredential, type Destination, outgoingOf } from './outgoing.js';
import { Scrubber } from './scrubber.js';
import { transfer } from './transfer.js';

/** `reason` is safe to show: it holds no secret and no URL. */
export type Exchange = Answer | NotSent | Unknown;

/** The only way out to a vendor. It sends a request once, and follows no redirect. */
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
    connection: Destination,
    request: VendorRequest,
    credential: Credential | undefined,
    signal: AbortSignal,
  ): Promise<Exchange> {
    const { allowPrivate, timeoutMs } = connection;
    const outgoing = outgoingOf(connection, request);
    const reason = credential && (await credential.putOn(outgoing));
    if (reason !== undefined) return { kind: 'not_sent', code: 'secret_unavailable', reason };
    const transferred = await transfer(
      allowPrivate ? this.unguarded : this.guarded,
      outgoing,
      timeoutMs,
      signal,
    );
    switch (transferred.kind) {
      case 'unwritten':
        return notSentBy(transferred.fault);
      case 'unanswered':
        return { kind: 'unknown', reason: reasonOf(transferred.fault) };
      case 'received':
        if (transferred.status === 401) await credential?.renew();
        return answerOf(transferred, credential?.scrubber());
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
