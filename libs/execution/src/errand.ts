import { untilReady } from '#libs/async';
import { withPins } from '#libs/arguments';
import type { Errand, Home, OutcomeOf, Snapshot, VendorRequest } from '#libs/contracts';
import { NoCredential, openCredential } from '#libs/credentials';
import type { Breaker, Exchange } from '#libs/egress';
import { JsonError } from '#libs/json';
import { UnsendableArguments } from '#libs/openapi';
import { viewsOf } from '#libs/responses';
import { connectionOf, toolOf } from '#libs/route';
import type { ExecutionDeps } from './dispatch.js';
import { faultOf, healthOf, isSuccess, successOf } from './ending.js';
import { argumentsOf, repeatableOf, requestOf, type Route } from './request.js';

type Report = Pick<OutcomeOf<'errand_done'>, 'answer' | 'fault' | 'retryAfterMs'>;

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
  const { workspace, receiptId, purpose, round } = errand;
  const report = await make({ deps, home: { workspace, partition }, errand, signal });
  const done = {
    v: 1,
    kind: 'errand_done',
    workspace,
    receiptId,
    purpose,
    round,
    at: Date.now(),
    ...report,
  } as const;
  await untilReady(() => deps.ringOf(partition).report(done), signal);
}

async function make(trip: Trip): Promise<Report> {
  const { deps, home, errand } = trip;
  const current = routeIn(await deps.snapshots.current(home), errand);
  // A resend must be the first request over again. A read takes today's credential and address guard.
  const route =
    current && errand.purpose === 'resend'
      ? routeIn(await deps.snapshots.pinned(home, errand.snapshotVersion), errand)
      : current;
  if (!route) return { fault: `${errand.tool} has been changed or removed` };
  const { tool, connection } = route;
  let request: VendorRequest;
  try {
    // A read's arguments come from an effect, and have not been through policy.
    request = requestOf(route, errand.receiptId, withPins(tool, argumentsOf(errand)));
  } catch (error) {
    if (!(error instanceof UnsendableArguments || error instanceof JsonError)) throw error;
    // The cause may quote a value, and this goes in the ledger.
    return { fault: `its arguments do not fit ${tool.id}` };
  }
  const report = await deps.lanes.run(home.workspace, connection, (breaker) =>
    send(trip, breaker, route, request),
  );
  return report === 'full' ? { fault: 'too many calls were waiting for the vendor' } : report;
}

function routeIn(snapshot: Snapshot | undefined, errand: Errand): Route | undefined {
  const tool = snapshot && toolOf(snapshot, errand.tool);
  if (!tool) return undefined;
  const connection = connectionOf(snapshot, tool);
  const isRepeatable = errand.purpose === 'resend' ? connection.idempotency !== undefined : tool.readOnly;
  return isRepeatable && connection.baseUrl === errand.baseUrl ? { tool, connection } : undefined;
}

async function send(
  { deps, home, errand, signal }: Trip,
  breaker: Breaker,
  route: Route,
  request: VendorRequest,
): Promise<Report> {
  const { connection } = route;
  const credential = await openCredential(deps, connection, { home, agent: errand.agent, signal });
  if (credential instanceof NoCredential) return { fault: credential.message };
  if (errand.purpose === 'resend' && (await deps.ringOf(home.partition).isRevoked(errand)))
    return { fault: 'the key was revoked' };
  if (Date.now() > errand.notAfter) return { fault: 'its time had passed' };

  const passage = breaker.enter();
  if (passage.kind === 'open')
    return { fault: `${connection.name} keeps failing`, retryAfterMs: passage.retryAfterMs };
  const exchange = await deps.egress.send(connection, request, credential, signal, {
    repeatable: repeatableOf(route),
  });
  passage.report(healthOf(exchange));
  return reportOf(exchange, route, errand);
}

function reportOf(exchange: Exchange, route: Route, { purpose }: Errand): Report {
  if (exchange.kind !== 'answered') return { fault: exchange.reason };
  const { status, requestId, result, retryAfterMs, bodyFault } = exchange;
  const fault = faultOf(route, exchange);
  // Receipts goes by the status, which here would mislead it.
  if (fault && isSuccess(exchange)) return { fault: `the vendor answered ${status}${fault.cause}` };
  const { response } = route.tool;
  const read = result && response ? viewsOf(response, result, !fault).read() : result;
  const body = purpose === 'resend' && !fault && !bodyFault ? successOf(route, exchange) : { result: read };
  return { answer: { status, requestId, ...body }, retryAfterMs, fault: bodyFault };
}
