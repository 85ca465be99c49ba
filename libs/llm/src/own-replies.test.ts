import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { errorBody } from '#libs/contracts';
import { Vendor } from '#libs/testkit';
import { JSON_TYPE } from '../../../test/support/llm.js';
import { callerDialectOf, errorReply, isRetryableStatus, modelList } from './index.js';

let gateway: Vendor;
beforeAll(async () => (gateway = await Vendor.start()));
afterAll(() => gateway.stop());
beforeEach(() => gateway.reset());

describe.each([OpenAI, Anthropic])('%p', (Client) => {
  const models = () => new Client({ apiKey: 'cf_test_dummy', baseURL: gateway.url }).models;

  it.each([
    [errorBody('policy_denied', 'Not for you.'), Client.PermissionDeniedError, 1],
    [errorBody('unauthorized', 'No such key.'), Client.AuthenticationError, 1],
    [errorBody('rate_limited', 'Slow down.', { retryAfterMs: 1 }), Client.RateLimitError, 3],
    [errorBody('rate_limited', 'Never fits.', { retryable: false }), Client.RateLimitError, 1],
    [errorBody('outcome_unknown', 'May be billed.'), Client.InternalServerError, 1],
  ])('reads %j, and retries only if told to', async (error, kind, attempts) => {
    gateway.respond = (request, response) => {
      const { status, headers, body } = errorReply(callerDialectOf(request.headers), error);
      response.writeHead(status, headers).end(body);
    };
    const thrown = await models()
      .list()
      .catch((e) => e);
    expect(thrown).toBeInstanceOf(kind);
    expect(Client === OpenAI ? thrown.error : thrown.error.error).toMatchObject({
      code: error.code,
      message: error.message,
    });
    expect(gateway.seen).toHaveLength(attempts);
  });

  it('lists models in one page', async () => {
    gateway.respond = (request, response) =>
      response
        .writeHead(200, JSON_TYPE)
        .end(JSON.stringify(modelList(callerDialectOf(request.headers), ['a', 'b'])));
    const listed = [];
    for await (const model of models().list()) listed.push(model);
    const kind = Client === OpenAI ? { object: 'model' } : { type: 'model' };
    expect(listed).toMatchObject(['a', 'b'].map((id) => ({ id, ...kind })));
  });
});

it('falls back on overload and outage, and not on a fault of the request', () => {
  const statuses = [200, 400, 401, 403, 404, 408, 409, 413, 429, 500, 503, 529];
  expect(statuses.filter(isRetryableStatus)).toEqual([408, 409, 429, 500, 503, 529]);
});
