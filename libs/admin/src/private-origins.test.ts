import { newPrivateOrigins } from './private-origins.js';

it('takes no address in a lock file for one that the operator allowed', () => {
  const lock = { tools: [{ description: 'See http://127.0.0.1:9002' }] };
  const at = (baseUrl, more = {}) => ({ connections: [{ baseUrl, allowPrivate: true, ...more }] });
  const wiki = at('http://127.0.0.1:9001/mcp', { lock });
  expect(newPrivateOrigins(wiki, at('http://127.0.0.1:9002/mcp'))).toEqual(['http://127.0.0.1:9002']);
  expect(newPrivateOrigins(at('http://127.0.0.1:9001/mcp'), wiki)).toEqual([]);
});

it("holds a trusted worker's address, and a case worker's, to its own allow_private", () => {
  const worker = (allowPrivate) => ({ url: 'http://127.0.0.1:9100/', allowPrivate });
  const shop = (allowPrivate, trustedWorker) => ({
    connections: [{ baseUrl: 'https://shop.example', allowPrivate, trustedWorker }],
  });
  const none = { connections: [] };
  expect(newPrivateOrigins(none, shop(false, worker(true)))).toEqual(['http://127.0.0.1:9100']);
  expect(newPrivateOrigins(none, shop(true, worker(false)))).toEqual(['https://shop.example']);
  const cases = [{ bindings: [{ worker: worker(true) }] }];
  expect(newPrivateOrigins(none, { ...none, cases })).toEqual(['http://127.0.0.1:9100']);
});
