import { type Ending, endingWithout, errorBody, sponsorOf } from '#libs/contracts';
import { paramHeadersOf, type Posted, refusalOf } from '#libs/mcp-client';
import type { Departure, ErrandReport, FencedCall, Health, MakeCarrier } from './carrier.js';
import { healthOf, isDefiniteRefusal, isTransient, mayHaveHappened, unknownEnding } from './ending.js';
import { quotable, type RemoteResult, remoteResultOf } from './remote-result.js';
import type { Route } from './request.js';
import { falseInOutage, sendWithRetries } from './tries.js';

/** An internal error, and the official SDKs' codes for a closed connection and a timeout, which a proxy passes on. */
const INCONCLUSIVE_CODES = new Set<unknown>([-32603, -32000, -32001]);

/** One `tools/call` to a remote MCP server. */
export const remoteCarrier: MakeCarrier = (route, _receiptId, args) => {
  const { tool, connection } = route;
  const request = {
    method: 'tools/call',
    params: { name: tool.upstreamName ?? '', arguments: args },
    headers: paramHeadersOf(tool.withheld?.schema ?? tool.inputSchema, args),
  };
  const linkOf = ({ deps: { egress }, credential, signal }: Departure) => ({
    egress,
    connection,
    credential,
    signal,
  });
  return {
    async call(fenced) {
      const { deps, permit, cancelled, onProgress: report } = fenced;
      const onProgress: typeof report =
        report && ((step) => report({ ...step, message: quotable(tool, step.message) }));
      const mayGoOn = async (): Promise<boolean> =>
        !cancelled.aborted && (await fenced.mayGoOn().catch(falseInOutage));
      const asking = {
        workspace: permit.workspace,
        agent: sponsorOf(permit),
        cancelled,
        onProgress,
        mayGoOn,
      };
      const { ending, exchange } = await sendWithRetries({
        ...route,
        ...fenced,
        mayGoOn,
        send: (timeoutMs) => deps.mcpClients.ask(linkOf(fenced), request, { ...asking, timeoutMs }),
        endingOf: (asked, sentAt) => endingOf(route, fenced, asked, sentAt),
      });
      return { ending, health: cancelled.aborted ? 'neither' : remoteHealthOf(exchange) };
    },
    async errand(departure, { workspace, agent }) {
      const asking = { workspace, agent, timeoutMs: connection.timeoutMs };
      const asked = await departure.deps.mcpClients.ask(linkOf(departure), request, asking);
      return { report: reportOf(route, asked), health: remoteHealthOf(asked) };
    },
  };
};

function endingOf({ tool }: Route, { permit, cancelled }: FencedCall, asked: Posted, sentAt: number): Ending {
  if (asked.kind === 'not_sent') {
    const reason = cancelled.aborted ? 'its caller cancelled it' : asked.reason;
    return endingWithout('not_sent', errorBody(asked.code, `The call was not sent: ${reason}.`));
  }
  const told = { trust: 'untrusted', sentAt, endedAt: Date.now() } as const;
  if (asked.kind === 'answered' && asked.value)
    return { ...told, ...verdictOn(remoteResultOf(tool, asked.value)) };
  if (asked.kind === 'unknown' || (asked.status < 300 && !asked.error)) {
    const reason = cancelled.aborted ? 'its caller cancelled it' : refusalOf(asked);
    return { ...unknownEnding(permit, reason, sentAt), ...told };
  }

  const { status, error, renewed, retryAfterMs } = asked;
  const quoted = error && { ...error, message: quotable(tool, error.message) ?? '' };
  const said = `The call failed: ${refusalOf({ ...asked, error: quoted }).replace(/\.$/, '')}.`;
  const mayHaveRun =
    status < 300 ? !error?.isAddressed || INCONCLUSIVE_CODES.has(error.code) : !isDefiniteRefusal(status);
  if (mayHaveRun && !tool.readOnly)
    return {
      ...told,
      outcome: 'unknown',
      error: errorBody('vendor_error', `${said} ${mayHaveHappened(permit)}`),
    };
  // Under an idempotency key, calling again would only replay this answer.
  const retryable = (renewed ?? isTransient(status)) && permit.idempotencyDigest === undefined;
  const more = { retryable, retryAfterMs, requiredCapabilities: error?.requiredCapabilities };
  return { ...told, outcome: 'failed', error: errorBody('vendor_error', said, more) };
}

function verdictOn(remote: RemoteResult): Pick<Ending, 'outcome' | 'error' | 'result' | 'judged'> {
  if (remote.kind === 'unfinished') {
    const message = 'The server asked for input or offered a task, and the gateway passes on neither.';
    return { outcome: 'failed', error: errorBody('vendor_error', message) };
  }
  const result = remote.shown();
  if (remote.kind === 'success') return { outcome: 'succeeded', result, judged: remote.judged() };
  return { outcome: 'failed', result, error: errorBody('vendor_error', 'The tool reported an error.') };
}

// A fault goes in the ledger, so it quotes nothing that the server said.
function reportOf({ tool }: Route, asked: Posted): ErrandReport {
  if (asked.kind !== 'answered' || !asked.value) return { fault: 'the server gave no result' };
  const remote = remoteResultOf(tool, asked.value);
  if (remote.kind !== 'success') return { fault: 'the tool reported an error' };
  return { answer: { status: asked.status, result: remote.read() } };
}

function remoteHealthOf(asked: Posted): Health {
  const isLost = asked.kind === 'answered' && asked.status < 300 && !asked.value && !asked.error;
  return isLost ? 'failing' : healthOf(asked);
}
