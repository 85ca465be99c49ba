import { authorize, compilePolicies } from '#libs/authz';
import { formatProblem } from '#libs/contracts';
import { parseJson } from '#libs/json';

export const object = (properties, required = []) => ({ type: 'object', properties, required });

export function toolOf(id, inputSchema = object({}), rest = {}) {
  return {
    id,
    listedName: id.replace('.', '__'),
    connection: id.split('.')[0],
    description: '',
    tags: [],
    inputSchema,
    readOnly: false,
    destructive: false,
    operation: { method: 'POST', path: '/', parameters: [] },
    ...rest,
  };
}

const refundBody = object(
  {
    amount: { type: 'integer' },
    fee: { type: 'integer' },
    rate: { type: 'number' },
    reason: { type: 'string' },
    force: { type: 'boolean' },
    labels: { type: 'array', items: { type: 'string' } },
    metadata: { type: 'object', additionalProperties: { type: 'string' } },
    extra: { type: 'object' },
    payee: object({ country: { type: 'string' } }, ['country']),
  },
  ['amount'],
);

export const refund = toolOf('shop.createRefund', object({ body: refundBody }, ['body']), {
  destructive: true,
});
export const getOrder = toolOf('shop.getOrder', object({}), { readOnly: true, tags: ['orders'] });
export const search = toolOf('wiki.search', object({ text: { type: 'string' } }), { readOnly: true });

export const support = { name: 'support', groups: ['support'], tools: ['*'], models: ['gpt-*'] };
export const reporter = { name: 'reporter', groups: ['finance', 'readers'], tools: ['*'] };

export const world = {
  tools: [refund, getOrder, search],
  agents: [support, reporter],
  connections: ['shop', 'wiki'].map((name) => ({ name, tier: 'native' })),
  people: [{ groups: ['finance'] }, { groups: ['legal'] }],
};

export const PERMIT_ALL = '@id("all") permit (principal, action, resource);';
export const FORBID_REFUND = 'forbid (principal, action == Action::"shop.createRefund", resource)';

/** Compiles one file, `p.cedar`, with its problems and warnings as they are printed. */
export function compile(text, changes = {}) {
  const { policies, problems, warnings } = compilePolicies([{ file: 'p.cedar', text }], {
    ...world,
    ...changes,
  });
  return { policies, problems: problems.map(formatProblem), warnings: warnings.map(formatProblem) };
}

/** A snapshot whose policies never went through `apply`. */
export function uncheckedSnapshotOf(policies, changes = {}) {
  return { format: 1, version: 1, workspace: 'acme', env: 'prod', ...world, ...changes, policies };
}

export function snapshotOf(...texts) {
  const { policies, problems } = compile(texts.join('\n'));
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return uncheckedSnapshotOf(policies);
}

/** The verdict on a refund by support. `body` is JSON text, so that numbers keep their digits. */
export function refundVerdict(snapshot, body, approved = []) {
  return authorize(snapshot, support, refund, { body: parseJson(body) }, approved);
}
