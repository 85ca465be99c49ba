import { once } from 'node:events';
import { createServer } from 'node:http';
import { generateSigningKey, publicKeyOf, signingKeyOf } from '#libs/trusted-worker';
import { workerHandler } from '#libs/trusted-worker-sdk';

export const WORKER_KEY = generateSigningKey();
export const PUBLIC_KEY = publicKeyOf(signingKeyOf(WORKER_KEY));

/** A worker built on the SDK. `heard` is all that it has been sent, and `intercept` may answer in its place. */
export async function startWorker(connection: string, tools) {
  const handler = workerHandler({ connection, publicKey: PUBLIC_KEY, tools, onFault: () => undefined });
  const server = createServer((request, response) => {
    worker.heard += JSON.stringify(request.headers);
    if (worker.intercept?.(request, response)) return;
    const push = request.push.bind(request);
    request.push = (chunk) => {
      worker.heard += chunk ?? '';
      return push(chunk);
    };
    handler(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const worker = {
    url: `http://127.0.0.1:${server.address().port}/step`,
    heard: '',
    intercept: undefined,
    stop: () => server.close().closeAllConnections(),
  };
  return worker;
}
