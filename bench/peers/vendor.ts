import { createServer, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  CHAT_ANSWER,
  CHAT_CHUNK,
  CHAT_PATH,
  LONG_ANSWER,
  LONG_PROMPT,
  ORDER,
  VENDOR_TOKEN,
} from '../workload.js';
import { listen } from './listen.js';

const CHUNK_EVERY_MS = 250;
const JSON_TYPE = { 'content-type': 'application/json' };

const STREAM_TYPE = { 'content-type': 'text/event-stream' };

async function streamLongAnswer(response: ServerResponse): Promise<void> {
  response.writeHead(200, STREAM_TYPE);
  for (const chunk of LONG_ANSWER) {
    response.write(chunk);
    // Or they would all leave in one packet.
    await nextTurn();
  }
  response.end();
}

// Answers at once, so that all the time measured is the gateway's.
await listen(
  createServer((request, response) => {
    const answer = (body: string): void => {
      if (request.headers.authorization !== `Bearer ${VENDOR_TOKEN}`)
        response.writeHead(401, JSON_TYPE).end('{}');
      else if (!body.includes('"stream":true')) {
        response.writeHead(200, JSON_TYPE).end(request.url === CHAT_PATH ? CHAT_ANSWER : ORDER);
      } else if (body.length > LONG_PROMPT.length) void streamLongAnswer(response);
      else {
        response.writeHead(200, STREAM_TYPE).write(CHAT_CHUNK);
        const timer = setInterval(() => response.write(CHAT_CHUNK), CHUNK_EVERY_MS);
        response.on('close', () => clearInterval(timer));
      }
    };
    text(request).then(answer, () => response.destroy());
  }),
);
