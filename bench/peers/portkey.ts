import { type AddressInfo, Server } from 'node:net';

const GATEWAY = '@portkey-ai/gateway/build/start-server.js';

// Portkey has no setting for its address, and would listen on every interface.
const listen = Reflect.get(Server.prototype, 'listen') as (...args: unknown[]) => Server;
Server.prototype.listen = function (this: Server) {
  return listen.call(this, 0, '127.0.0.1', () => {
    console.log(JSON.stringify({ url: `http://127.0.0.1:${(this.address() as AddressInfo).port}` }));
  });
};
// Portkey adds to the headers of a stream, which this Node.js does not allow on a fetched answer.
const { fetch, Response } = globalThis;
globalThis.fetch = async (...args) => {
  const answer = await fetch(...args);
  return answer.headers.get('content-type') === 'text/event-stream'
    ? new Response(answer.body, answer)
    : answer;
};
process.argv.push('--headless');
process.env.NODE_ENV = 'production';
await import(GATEWAY);
