import type { Errand } from '#libs/contracts';
import type { Exchange } from '#libs/egress';
import { viewsOf } from '#libs/responses';
import type { ErrandReport, MakeCarrier } from './carrier.js';
import { faultOf, healthOf, isSuccess, successOf } from './ending.js';
import { repeatableOf, requestOf, type Route } from './request.js';
import { sendWithRetries } from './tries.js';

/** One HTTP request, straight to the vendor. */
export const httpCarrier: MakeCarrier = (route, receiptId, args) => {
  const { connection } = route;
  const request = requestOf(route, receiptId, args);
  const repeatable = repeatableOf(route);
  return {
    async call(fenced) {
      const { deps, credential, signal } = fenced;
      const { ending, exchange } = await sendWithRetries({
        send: (timeoutMs) =>
          deps.egress.send(connection, request, credential, signal, { timeoutMs, repeatable }),
        ...route,
        ...fenced,
      });
      return { ending, health: healthOf(exchange) };
    },
    async errand({ deps, credential, signal }, errand) {
      const exchange = await deps.egress.send(connection, request, credential, signal, { repeatable });
      return { report: reportOf(exchange, route, errand), health: healthOf(exchange) };
    },
  };
};

export function reportOf(exchange: Exchange, route: Route, { purpose }: Errand): ErrandReport {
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
