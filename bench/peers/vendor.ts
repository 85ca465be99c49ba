import { createServer } from 'node:http';
import { ORDER, VENDOR_TOKEN } from '../workload.js';
import { listen } from './listen.js';

// Answers at once, so that all the time measured is the gateway's.
await listen(
  createServer((request, response) => {
    const status = request.headers.authorization === `Bearer ${VENDOR_TOKEN}` ? 200 : 401;
    request
      .resume()
      .on('end', () =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(status === 200 ? ORDER : '{}'),
      );
  }),
);
