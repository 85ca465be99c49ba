import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { CHAT_ANSWER, CHAT_CHUNK, CHAT_PATH, ORDER, VENDOR_TOKEN } from '../workload.js';
import { listen } from './listen.js';

const CHUNK_EVERY_MS = 250;
const JSON_TYPE = { 'content-type': 'application/json' };

// Answers at once, so that all the time measured is the gateway's.
await listen(
  createServer((request, response) => {
    const answer = (body: string): void => {
      if (request.headers.authorization !== `Bearer ${VENDOR_TOKEN}`)
        response.writeHead(401, JSON_TYPE).end('{}');
      else if (!body.includes('"stream":true')) {
        response.writeHead(200, JSON_TYPE).end(request.url === CHAT_PATH ? CHAT_ANSWER : ORDER);
      } else {
        response.writeHead(200, { 'content-type': 'text/event-stream' }).write(CHAT_CHUNK);
        const timer = setInterval(() => response.write(CHAT_CHUNK), CHUNK_EVERY_MS);
        response.on('close', () => clearInterval(timer));
      }
    };
    text(request).then(answer, () => response.destroy());
  }),
);
