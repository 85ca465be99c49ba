import { newPrivateOrigins } from './private-origins.js';

it('takes no address in a lock file for one that the operator allowed', () => {
  const lock = { tools: [{ description: 'See http://127.0.0.1:9002' }] };
  const at = (baseUrl, more = {}) => ({ connections: [{ baseUrl, allowPrivate: true, ...more }] });
  const wiki = at('http://127.0.0.1:9001/mcp', { lock });
  expect(newPrivateOrigins(wiki, at('http://127.0.0.1:9002/mcp'))).toEqual(['http://127.0.0.1:9002']);
  expect(newPrivateOrigins(at('http://127.0.0.1:9001/mcp'), wiki)).toEqual([]);
});
