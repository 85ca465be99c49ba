import { createServer } from 'node:http';
import { workerHandler } from 'counterfoil/worker';
import * as tools from './tools.js';

const { GITHUB_WORKER_PUBLIC_KEY: publicKey = '', PORT: port = '9100' } = process.env;

createServer(workerHandler({ connection: 'acme/github', publicKey, tools })).listen(
  Number(port),
  '127.0.0.1',
  () => console.log(`The worker listens on port ${port}.`),
);
