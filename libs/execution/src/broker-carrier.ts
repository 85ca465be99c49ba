import assert from 'node:assert/strict';
import { isSafeNumber } from 'lossless-json';
import { askOf, type BrokerFailure, brokerOf } from '#libs/brokers';
import { type Ending, errorBody, type PermitMessage, type VendorRequest } from '#libs/contracts';
import type { Exchange } from '#libs/egress';
import { ExactNumber, isJsonObject, type Json } from '#libs/json';
import { accountRefusalOf } from './broker-accounts.js';
import type { Departure, Health, MakeCarrier } from './carrier.js';
import { endingOf, healthOf, unknownEnding } from './ending.js';
import { reportOf } from './http-carrier.js';
import { requestOf, type Route } from './request.js';

const ROUNDED = errorBody(
  'invalid_arguments',
  'The call was not sent: a number has more digits than the broker would pass on. Send it as text, if the tool allows.',
);

/** One request to the broker that holds the vendor's secret. Neither it nor the broker tries again. */
export const brokerCarrier: MakeCarrier = (route, receiptId, args) => {
  const { tool, connection } = route;
  assert(connection.broker, 'a brokered connection has no reference');
  const broker = brokerOf(connection.broker);
  const built = tool.operation && requestOf(route, receiptId, args);
  const direct = (): VendorRequest => {
    assert(built, 'a proxied tool has no operation');
    return { ...built, headers: { ...built.headers, ...connection.headers } };
  };
  // Both brokers parse JSON into doubles, so the vendor would not get what policy saw.
  const isJson = !built || /json\s*(;|$)/.test(built.headers['content-type'] ?? '');
  const wouldRound = isJson && hasLongNumber(built && !tool.graphql ? args.body : args);

  async function send({ deps, home, credential, signal }: Departure): Promise<Exchange | BrokerFailure> {
    const request = broker.requestOf({ workspace: home.workspace, tool, args, direct });
    const exchange = await askOf({ egress: deps.egress, connection, credential, signal })(request);
    return exchange.kind === 'answered' ? broker.read(exchange) : exchange;
  }

  return {
    vet: async (departure) => (wouldRound ? ROUNDED : accountRefusalOf(departure, connection)),
    async call(fenced) {
      const [{ permit }, sentAt] = [fenced, Date.now()];
      const sent = await send(fenced);
      if (sent.kind === 'broker_failed')
        return { ending: endingAfter(sent, route, permit, sentAt), health: healthAfter(sent) };
      const ending = endingOf({ ...route, permit }, sent, sentAt);
      return {
        ending: broker.relaysHttp ? ending : { ...ending, vendorStatus: undefined },
        health: healthOf(sent),
      };
    },
    async errand(departure, errand) {
      const sent = await send(departure);
      return sent.kind === 'broker_failed'
        ? { report: { fault: sent.reason, retryAfterMs: sent.retryAfterMs }, health: healthAfter(sent) }
        : { report: reportOf(sent, route, errand), health: healthOf(sent) };
    },
  };
};

/** The receipt has no vendor status, since the vendor gave none. */
function endingAfter(failure: BrokerFailure, { tool }: Route, permit: PermitMessage, sentAt: number): Ending {
  const { code, reason, mayHaveRun, isPassing, retryAfterMs } = failure;
  if (mayHaveRun) return { ...unknownEnding(permit, reason, sentAt), trust: 'untrusted' };
  // Under an idempotency key, calling again would only replay this answer.
  const retryable = isPassing && permit.idempotencyDigest === undefined;
  // An overlay that withholds fields cannot find them in free text.
  const result = tool.response ? undefined : failure.result;
  const error = errorBody(code, `${reason}.`, { retryable, retryAfterMs });
  return { outcome: 'failed', trust: 'untrusted', error, result, sentAt, endedAt: Date.now() };
}

function healthAfter({ isPassing }: BrokerFailure): Health {
  return isPassing ? 'failing' : 'neither';
}

function hasLongNumber(value: Json | undefined): boolean {
  if (value instanceof ExactNumber) return !isSafeNumber(value.text);
  return (Array.isArray(value) || isJsonObject(value)) && Object.values<Json>(value).some(hasLongNumber);
}
