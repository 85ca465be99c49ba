import { type AddressInfo, Server } from 'node:net';

const GATEWAY = '@portkey-ai/gateway/build/start-server.js';

// Portkey has no setting for its address, and would listen on every interface.
const listen = Reflect.get(Server.prototype, 'listen') as (...args: unknown[]) => Server;
Server.prototype.listen = function (this: Server) {
  return listen.call(this, 0, '127.0.0.1', () => {
    console.log(JSON.stringify({ url: `http://127.0.0.1:${(this.address() as AddressInfo).port}` }));
  });
};
process.argv.push('--headless');
process.env.NODE_ENV = 'production';
await import(GATEWAY);
