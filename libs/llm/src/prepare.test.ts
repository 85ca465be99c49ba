import { prepared, read, refusalOf } from '../../../test/support/llm.js';
import { assertReachable, prepare } from './index.js';

const sent = (...args: Parameters<typeof prepared>) => prepared(...args).body.toString();

it('sends the very bytes when nothing must change', () => {
  const request = read('messages', { max_tokens: 5, stream: true });
  expect(prepare(request, { dialect: 'anthropic', model: 'm', outputTokensDefault: 9 }).body).toBe(
    request.bytes,
  );
});

it('changes only the model, a missing cap and the asking for usage', () => {
  const rest = '"new":{"2":1.10,"1":"\\u00e9","model":"m"}, "seed":4611686018427387905,"stream":true';
  expect(sent('chat', `{ ${rest},\n"model":"alias" }\n`, { model: 'real', outputTokensDefault: 9 })).toBe(
    `{ ${rest},\n"model":"real" ,"max_completion_tokens":9,"stream_options":{"include_usage":true}}\n`,
  );
});

it.each([
  ['chat', { max_tokens: 5 }, undefined, {}],
  ['chat', { max_completion_tokens: null }, undefined, { max_completion_tokens: 9 }],
  ['chat', {}, 'max_tokens', { max_tokens: 9 }],
  ['chat', { max_completion_tokens: 5 }, 'max_tokens', { max_tokens: 5 }],
  ['responses', { stream: true }, undefined, { max_output_tokens: 9 }],
  ['messages', {}, undefined, { max_tokens: 9 }],
  ['embeddings', {}, undefined, {}],
  ['count_tokens', {}, undefined, {}],
  [
    'chat',
    { max_tokens: 5, stream: true, stream_options: { include_usage: false, other: 1 } },
    undefined,
    { stream_options: { include_usage: true, other: 1 } },
  ],
])('%s %j, for a server that caps by %s, gains %j', (endpoint, body, capField, gained) => {
  expect(JSON.parse(sent(endpoint, body, { outputTokensDefault: 9, capField }))).toEqual({
    model: 'm',
    ...body,
    ...gained,
  });
});

it('leaves a request as it was, for a fallback', () => {
  const request = read('chat', {});
  prepare(request, { dialect: 'openai', model: 'first', outputTokensDefault: 9 });
  expect(prepare(request, { dialect: 'openai', model: 'second' }).body.toString()).toBe('{"model":"second"}');
});

it.each([
  ['chat', 'openai', '/chat/completions', { 'openai-beta': 'b' }],
  [
    'messages',
    'anthropic',
    '/v1/messages?beta=true',
    { 'anthropic-version': 'v', 'anthropic-beta': 'a, b,c' },
  ],
  ['chat', 'anthropic', '/v1/messages', { 'anthropic-version': '2023-06-01' }],
])("passes no credential of the caller's from %s to %s", (endpoint, dialect, path, passed) => {
  const headers = {
    authorization: 'Bearer cf_live_a',
    'x-api-key': 'cf_live_a',
    cookie: 'a=b',
    host: 'gateway',
    'accept-encoding': 'gzip',
    'openai-project': 'other',
    'openai-beta': 'b',
    'anthropic-version': 'v',
    'anthropic-beta': ['a, b', 'c'],
  };
  const call = prepare(
    read(endpoint, { max_tokens: 5 }),
    { dialect, model: 'm' },
    headers,
    '?beta=true&key=k',
  );
  expect(call.path).toBe(path);
  expect(call.headers).toEqual({
    ...passed,
    'content-type': 'application/json',
    'accept-encoding': 'identity',
  });
});

it.each([
  ['responses', 'anthropic'],
  ['embeddings', 'anthropic'],
  ['count_tokens', 'openai'],
])('cannot serve %s from %s', (endpoint, dialect) => {
  expect(refusalOf(() => assertReachable(endpoint, dialect))).toMatchObject({
    code: 'unsupported',
    message: expect.stringContaining(endpoint),
  });
});
