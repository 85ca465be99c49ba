import { createPublicKey, type JsonWebKey, type KeyObject, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

const CLOCK_SKEW_S_MAX = 300;

export interface Command {
  id: string;
  caseId: string;
  binding: string;
  worker: string;
  credential: string;
  gatewayUrl: string;
  scope: { applicant: string; amount: number };
}

export interface Answer<T> {
  result?: T;
  error?: { code: string; message: string; approvalId?: string };
}

/** One COMMAND, and the gateway as its token sees it. */
export class Job {
  constructor(readonly command: Command) {}

  say(line: string): void {
    console.log(`  ${this.command.binding}: ${line}`);
  }

  /** Throws at a refusal. */
  async send<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.fetch(method, path, body);
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return (await response.json()) as T;
  }

  onCase<T>(method: string, route: string, body?: object): Promise<T> {
    return this.send(method, `/v1/cases/${this.command.caseId}/${route}`, body);
  }

  /** A refusal is an answer like any other. */
  async call<T>(tool: string, args: object, headers?: Record<string, string>): Promise<Answer<T>> {
    return (await (
      await this.fetch('POST', `/v1/tools/${tool}`, { arguments: args }, headers)
    ).json()) as Answer<T>;
  }

  private fetch(
    method: string,
    path: string,
    body?: object,
    headers?: Record<string, string>,
  ): Promise<Response> {
    const { gatewayUrl, credential } = this.command;
    return fetch(gatewayUrl + path, {
      method,
      headers: {
        'x-worker-credential': credential,
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: body && JSON.stringify(body),
    });
  }
}

/** Standard Webhooks, with Ed25519. */
export function isSigned(key: KeyObject, headers: IncomingHttpHeaders, body: string): boolean {
  const [id, timestamp, signatures] = ['id', 'timestamp', 'signature'].map((name) =>
    String(headers[`webhook-${name}`]),
  );
  const signed = Buffer.from([id, timestamp, body].join('.'));
  return (
    Math.abs(Date.now() / 1000 - Number(timestamp)) <= CLOCK_SKEW_S_MAX &&
    String(signatures)
      .split(' ')
      .some(
        (each) => each.startsWith('v1a,') && verify(null, signed, key, Buffer.from(each.slice(4), 'base64')),
      )
  );
}

/**
 * Does `work` for each COMMAND, and then ends the binding with its output. The parent process is told this
 * worker's address, and answers with the key that signs COMMANDs.
 */
export async function serveCommands(work: (job: Job) => Promise<object | undefined>): Promise<void> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.on('disconnect', () => process.exit());
  process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const [jwk] = (await once(process, 'message')) as [JsonWebKey];
  const key = createPublicKey({ key: jwk, format: 'jwk' });
  const begun = new Set<string>();

  server.on('request', (request, response) => {
    const take = async (): Promise<void> => {
      const body = await text(request);
      if (!isSigned(key, request.headers, body)) return void response.writeHead(401).end();
      response.writeHead(202).end();
      const job = new Job(JSON.parse(body) as Command);
      // A COMMAND is sent again if its answer is lost.
      if (begun.has(job.command.id)) return;
      begun.add(job.command.id);
      job.say(`has a signed COMMAND, as ${job.command.worker}`);
      const ending = await work(job).then(
        (output) => ({ outcome: 'success', output }),
        (error: unknown) => ({ outcome: 'failure', reason: String(error).slice(0, 500) }),
      );
      await job.onCase('POST', 'complete', ending);
    };
    take().catch(console.error);
  });
  process.send?.('ready');
}
