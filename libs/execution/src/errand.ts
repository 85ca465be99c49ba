import { untilReady } from '#libs/async';
import { withPins } from '#libs/arguments';
import { type Connection, type Errand, type Home, revocableOf, type Snapshot } from '#libs/contracts';
import { NoCredential, openCredential } from '#libs/credentials';
import type { Breaker } from '#libs/egress';
import { JsonError } from '#libs/json';
import { UnsendableArguments } from '#libs/openapi';
import { connectionOf, toolOf } from '#libs/route';
import { errandSpan, reported, spanning } from '#libs/tracing';
import type { Carrier, ErrandReport } from './carrier.js';
import { carrierOf } from './carriers.js';
import type { ExecutionDeps } from './deps.js';
import { argumentsOf, type Route } from './request.js';

interface Trip {
  deps: ExecutionDeps;
  home: Home;
  errand: Errand;
  signal: AbortSignal;
}

/** Makes a read-back, look-up or resend, and reports the answer for receipts to judge. Each is safe to repeat. */
export async function runErrand(
  deps: ExecutionDeps,
  errand: Errand,
  { partition, signal }: { partition: number; signal: AbortSignal },
): Promise<void> {
  const { workspace, receiptId, purpose, round, traceparent } = errand;
  const span = deps.tracer?.start(errandSpan(errand));
  const report = await spanning(
    span,
    make({ deps, home: { workspace, partition }, errand, signal }),
    reported,
  );
  const done = {
    v: 1,
    kind: 'errand_done',
    traceparent,
    workspace,
    receiptId,
    purpose,
    round,
    at: Date.now(),
    ...report,
  } as const;
  await untilReady(() => deps.ringOf(partition).report(done), signal);
}

async function make(trip: Trip): Promise<ErrandReport> {
  const { deps, home, errand } = trip;
  const current = routeIn(await deps.snapshots.current(home), errand);
  // A resend must be the first request over again. A read takes today's credential and address guard.
  const route =
    current && errand.purpose === 'resend'
      ? routeIn(await deps.snapshots.pinned(home, errand.snapshotVersion), errand)
      : current;
  if (!route) return { fault: `${errand.tool} has been changed or removed` };
  const { tool, connection } = route;
  let carrier: Carrier;
  try {
    // A read's arguments come from an effect, and have not been through policy.
    carrier = carrierOf(route, errand.receiptId, withPins(tool, argumentsOf(errand)));
  } catch (error) {
    if (!(error instanceof UnsendableArguments || error instanceof JsonError)) throw error;
    // The cause may quote a value, and this goes in the ledger.
    return { fault: `its arguments do not fit ${tool.id}` };
  }
  const report = await deps.lanes.run(home.workspace, connection, (breaker) =>
    send(trip, breaker, connection, carrier),
  );
  return report === 'full' ? { fault: 'too many calls were waiting for the vendor' } : report;
}

function routeIn(snapshot: Snapshot | undefined, errand: Errand): Route | undefined {
  const tool = snapshot && toolOf(snapshot, errand.tool);
  if (!tool) return undefined;
  const connection = connectionOf(snapshot, tool);
  const isRepeatable = errand.purpose === 'resend' ? connection.idempotency !== undefined : tool.readOnly;
  const account = connection.broker && revocableOf(connection);
  const isUnmoved = connection.baseUrl === errand.baseUrl && account === errand.account;
  return isRepeatable && isUnmoved ? { tool, connection } : undefined;
}

async function send(
  { deps, home, errand, signal }: Trip,
  breaker: Breaker,
  connection: Connection,
  carrier: Carrier,
): Promise<ErrandReport> {
  if (await deps.ringOf(home.partition).isDisconnected(home.workspace, connection))
    return { fault: `${connection.name} is disconnected` };
  const credential = await openCredential(deps, connection, { home, agent: errand.agent, signal });
  if (credential instanceof NoCredential) return { fault: credential.message };
  if (errand.purpose === 'resend' && (await deps.ringOf(home.partition).isRevoked(errand)))
    return { fault: 'the key was revoked' };
  const refusal = await carrier.vet?.({ deps, home, credential, signal });
  if (refusal) return { fault: `it was not sent (${refusal.code})` };
  if (Date.now() > errand.notAfter) return { fault: 'its time had passed' };

  const passage = breaker.enter();
  if (passage.kind === 'open')
    return { fault: `${connection.name} keeps failing`, retryAfterMs: passage.retryAfterMs };
  const { report, health } = await carrier.errand({ deps, home, credential, signal }, errand);
  passage.report(health);
  return report;
}
