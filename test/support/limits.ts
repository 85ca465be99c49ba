import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { inOnePeriod, Vendor } from '#libs/testkit';

const responses = { 200: { description: 'ok' } };
const payment = (operationId) => {
  // Loose types, so that what is refused is refused by the limit and not by the schema.
  const properties = { amount: {}, order: {}, customer: {}, quantity: {}, answer: {} };
  const schema = { type: 'object', additionalProperties: false, properties };
  return { post: { operationId, requestBody: { content: { 'application/json': { schema } } }, responses } };
};
const SPEC = JSON.stringify({
  openapi: '3.1.0',
  info: { title: 'Till', version: '1' },
  paths: { '/refunds': payment('refund'), '/credits': payment('credit') },
});

export const REFUNDS = { tool: 'refund', sum: 'args.body.amount', window: 'day' };

/** A workspace with one connection, whose tools are `refund` and `credit`. Limits name those without the connection. */
export function tillFiles(name, vendorUrl, { limits = [], connection = {}, refund = {} } = {}) {
  const till = { target: 'open_api', base_url: vendorUrl, spec: 'till.json', allow_private: true };
  return {
    'till.json': SPEC,
    'workspace.yaml': stringify({
      version: 1,
      workspace: 'acme',
      connections: { [name]: { ...till, tools: { refund }, ...connection } },
      agents: { ann: { tools: ['*'] }, bob: { tools: ['*'] } },
      limits: limits.map((limit) => ({ ...limit, tool: `${name}.${limit.tool}` })),
    }),
    'policies/all.cedar': 'permit (principal, action, resource);',
  };
}

/** Answers with the status that a call's `answer` names. It stays silent for "never", and hangs up for "cut". */
export function answerAsAsked(request, response) {
  const { answer } = JSON.parse(request.body);
  if (answer === undefined) Vendor.echo(request, response);
  else if (answer === 'cut') response.destroy();
  else if (answer !== 'never') response.writeHead(answer).end();
}

/** A call's error code, or else its outcome. */
export const fateOf = ({ body }) => body.error?.code ?? body.receipt.outcome;

let tills = 0;

/** Runs `work` on a connection of its own, so with totals, claims and a breaker of its own. */
export function withTill({ gateway, vendor, keys }, settings, work) {
  return inOnePeriod(async () => {
    const name = `till${tills++}`;
    async function apply(changed) {
      const { status, text } = await gateway.admin('PUT', '', {
        files: tillFiles(name, vendor.url, changed),
      });
      assert.equal(status, 200, text);
    }
    /** `body` may be JSON text, to spell a number in some way. */
    function call(body, { agent = 'ann', tool = 'refund', key } = {}) {
      const text = `{"arguments":{"body":${typeof body === 'string' ? body : JSON.stringify(body)}}}`;
      return gateway.edge(
        keys[agent],
        'POST',
        `/v1/tools/${name}.${tool}`,
        text,
        key && { 'idempotency-key': key },
      );
    }
    vendor.reset();
    vendor.respond = answerAsAsked;
    await apply(settings);
    await work({
      name,
      apply,
      call,
      fate: async (...args) => fateOf(await call(...args)),
      /** What is left of the limit, as the refusal of a huge amount tells it. */
      left: async (body = {}, options = {}) =>
        (await call({ amount: 1e15, ...body }, options)).body.error.remaining,
    });
  });
}

export async function keysOf(gateway) {
  return { ann: (await gateway.createKey('ann')).key, bob: (await gateway.createKey('bob')).key };
}
