import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { untilReady, within } from '#libs/async';
import {
  type Bill,
  costOf,
  type Home,
  httpStatusOf,
  type Id,
  type Logger,
  type ModelEndpoint,
  type ModelPermit,
  newId,
  NotReady,
  type Price,
  type Provider,
  Refusal,
  type Reservations,
  type SealedSecrets,
  type Snapshots,
  sponsorOf,
} from '#libs/contracts';
import { secretOf } from '#libs/credentials';
import type { Egress } from '#libs/egress';
import type { Incoming, Outgoing } from '#libs/flow';
import { dialectOf, MODEL_REQUEST_BYTES_MAX, prepare, providerAuthOf, readRequest } from '#libs/llm';
import { type Model, modelOf, providerOf } from '#libs/route';
import { billed, idsOf, modelSpan, requested, responded, routed, type Tracer } from '#libs/tracing';
import { type Plaintext, UnwrapError, type Unwrapper } from '#libs/vault/unwrap';
import { type Ending, Exchange, notSent } from './exchange.js';
import type { Attempt, InFlight } from './in-flight.js';
import { Outlet } from './outlet.js';

const START_RETRIED_MS = 5000;
const SETTLEMENT_AWAITED_MS = 2000;

export interface ModelExecutionDeps {
  snapshots: Snapshots;
  reservationsOf: (partition: number) => Reservations;
  secrets: SealedSecrets;
  unwrapper: Unwrapper;
  egress: Egress;
  inFlight: InFlight;
  log: Logger;
  tracer?: Tracer;
  observe: (bill: Bill) => void;
}

/** What edge says that it has a permit for. */
export interface Presented {
  home: Home;
  id: Id<'att'>;
  endpoint: ModelEndpoint;
}

/** Spends a permit: sends its call, passes the answer on, and settles it once, whatever happens. */
export async function servePermit(
  deps: ModelExecutionDeps,
  presented: Presented,
  request: Incoming,
  response: Outgoing,
): Promise<void> {
  const { inFlight } = deps;
  const outlet = new Outlet(response, dialectOf(presented.endpoint));
  // The permit is the caller's credential, so it is taken before any of the body is read.
  const permit = await start(deps, presented);
  if (permit instanceof Refusal) {
    outlet.refuse(permit.body, false);
    return;
  }

  const attempt = inFlight.add(presented.home, permit);
  const span = (attempt.span = deps.tracer?.start(modelSpan(permit)));
  outlet.fallback = permit.nextFallback;
  let ending: Ending;
  let price: Price | undefined;
  let status: number | undefined;
  try {
    const { exchange, model } = await send(deps, attempt, presented.endpoint, request, outlet);
    price = model.entry.price;
    ending = exchange.endingOf(await exchange.flow.done);
    status = exchange.status;
    span?.set(responded(exchange.summary()));
  } catch (error) {
    if (!(error instanceof Refusal)) deps.log.error({ err: error, ...idsOf(permit) }, 'a model call failed');
    // Left unsettled, a call that may have been sent is charged in full when its lease lapses.
    if (attempt.flow) {
      inFlight.remove(attempt);
      span?.end({ 'error.type': 'internal' });
      return void response.destroy();
    }
    const { body } =
      error instanceof Refusal ? error : new Refusal('internal', 'The gateway could not send this call.');
    ending = notSent(outlet, body, httpStatusOf(body.code) >= 500 || body.code === 'unsupported');
  }

  const bill = billOf(attempt, ending, price);
  deps.observe(bill);
  span?.end(billed(bill, status, ending.errorCode));
  const settling = untilReady(
    () => deps.reservationsOf(presented.home.partition).settle(permit, bill),
    inFlight.stopped,
  )
    .catch((err: unknown) => deps.log.error({ err, ...idsOf(permit) }, 'a model call was not settled'))
    .finally(() => inFlight.remove(attempt));
  await within(SETTLEMENT_AWAITED_MS, settling);
  ending.finish();
}

async function start(deps: ModelExecutionDeps, { home, id }: Presented): Promise<ModelPermit | Refusal> {
  const reservations = deps.reservationsOf(home.partition);
  const reservation = { workspace: home.workspace, id };
  const holder = newId('att');
  const take = () => reservations.start(reservation, holder, deps.inFlight.leaseMs);
  try {
    // A start that was written and not heard of would be charged in full, so it is worth asking again.
    const started = await take().catch(() => untilReady(take, AbortSignal.timeout(START_RETRIED_MS)));
    if (started === 'revoked')
      return new Refusal('unauthorized', 'The key was revoked or has expired, and the call was not sent.');
    if (started === 'unconfirmed') return new NotReady('the replicas of Redis do not answer');
    return started === 'unusable'
      ? new Refusal('deadline_exceeded', 'The permit is used or has expired.')
      : started;
  } catch (error) {
    if (error instanceof NotReady) return error;
    throw error;
  }
}

/** Returns as soon as the request is on its way, so that nothing keeps the prompt. */
async function send(
  deps: ModelExecutionDeps,
  attempt: Attempt,
  endpoint: ModelEndpoint,
  incoming: Incoming,
  outlet: Outlet,
): Promise<{ exchange: Exchange; model: Model }> {
  const { home, permit } = attempt;
  const snapshot = await deps.snapshots.pinned(home, permit.snapshotVersion);
  if (!snapshot) throw new NotReady('the workspace has changed');
  const model = modelOf(snapshot, permit.served);
  assert(model, 'a permit names a model that its snapshot lacks');
  const provider = providerOf(snapshot, model);
  attempt.span?.set(routed(provider));
  if (!deps.inFlight.takeRoom(attempt, provider.name))
    throw new Refusal('overloaded', 'Too many calls to this provider are open. Call again shortly.', {
      retryAfterMs: 1000,
    });

  const [bytes, secret] = await Promise.all([bodyOf(incoming), keyOf(deps, attempt, provider)]);
  const request = readRequest(endpoint, bytes);
  attempt.span?.set(requested(request));
  // By way of JSON, as the permit came, which drops members that are undefined.
  const size: unknown = JSON.parse(JSON.stringify(request.size));
  if (endpoint !== permit.endpoint || request.model !== permit.model || !isDeepStrictEqual(size, permit.size))
    throw new Refusal('forbidden', 'This is not the request that policy allowed.');

  const { dialect, capField } = provider;
  const target = {
    dialect,
    capField,
    model: model.entry.upstream ?? model.name,
    outputTokensDefault: permit.outputTokensDefault,
  };
  const { reply, ...post } = prepare(request, target, incoming.headers, incoming.url?.split('?')[1]);
  const auth = provider.secret === undefined ? undefined : providerAuthOf(dialect, provider.secret);
  const exchange = new Exchange(reply, outlet);
  outlet.scrubber = deps.egress.stream(provider, post, auth && secret && { auth, secret }, exchange.flow);
  attempt.flow = exchange.flow;
  return { exchange, model };
}

async function bodyOf(incoming: Incoming): Promise<Buffer> {
  if (!(Number(incoming.headers['content-length']) <= MODEL_REQUEST_BYTES_MAX))
    throw new Refusal('too_large', 'The body is too large, or of no stated length.');
  // A small body has come while the permit was being taken.
  if (incoming.complete && incoming.readableLength > 0) return incoming.read() as Buffer;
  const chunks = await incoming.toArray().catch(() => {
    throw new Refusal('invalid_request', 'The body was cut short.');
  });
  return Buffer.concat(chunks as Buffer[]);
}

async function keyOf(
  deps: ModelExecutionDeps,
  { home, permit }: Attempt,
  { secret: name }: Provider,
): Promise<Plaintext | undefined> {
  if (name === undefined) return undefined;
  try {
    return (await secretOf(deps, { home, agent: sponsorOf(permit) }, name)).secret;
  } catch (error) {
    if (!(error instanceof UnwrapError)) throw error;
    throw new Refusal(
      'secret_unavailable',
      `The call was not sent: ${error.message}. An operator must set it.`,
    );
  }
}

function billOf({ permit, startedAt }: Attempt, { outcome, used }: Ending, price: Price | undefined): Bill {
  const microUsd = used ? (price ? costOf(used.tokens, price) : 0) + permit.feeMicroUsd : 0;
  return {
    outcome,
    microUsd: Math.min(microUsd, Number.MAX_SAFE_INTEGER),
    ...used,
    durationMs: Math.round(performance.now() - startedAt),
  };
}
