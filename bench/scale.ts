import assert from 'node:assert/strict';
import { compare } from './compare.js';
import { atLeast, type Part } from './goals.js';
import { quantile, type Target } from './load.js';
import { Receipts } from './receipts.js';
import { type Gateway, startGateway } from './subjects.js';
import { mcpCall, mcpRequest, operation } from './workload.js';

const KEYS_AT_ONCE = 50;
const LISTED_TOOLS = 874;

interface Size {
  policies: number;
  tools: number;
  keys: number;
}

const range = (length: number): number[] => Array.from({ length }, (_, at) => at);

/** One policy permits, and each tool has one of the others to read its argument. */
function filesOf({ policies, tools }: Omit<Size, 'keys'>): Record<string, string> {
  const paths = Object.fromEntries(
    range(tools).map((at) => [`/orders/${at}`, { post: operation(`order${at}`) }]),
  );
  const forbids = range(policies - 1).map((policy) => {
    const actions = range(tools).flatMap((at) =>
      at % (policies - 1) === policy ? `Action::"shop.order${at}"` : [],
    );
    return `forbid (principal, action in [${actions.join(', ')}], resource)
when { context.args.body.quantity > ${1e9 + policy} };`;
  });
  const replaceOrder = { '/orders': { put: operation('replaceOrder') } };
  return {
    'shop.json': JSON.stringify({
      openapi: '3.1.0',
      info: { title: 'Shop', version: '1' },
      paths: { ...paths, ...replaceOrder },
    }),
    'policies/shop.cedar': [
      'permit (principal in Group::"buyers", action in Action::"call_tool", resource in Connection::"shop");',
      ...forbids,
    ].join('\n'),
  };
}

/** Calls go round all the tools and all the keys. */
async function targetOf(vendorUrl: string, size: Size, receipts: Receipts): Promise<Target> {
  const gateway = await startGateway(vendorUrl, [], filesOf(size));
  const keys = [gateway.key];
  while (keys.length < size.keys) {
    const making = range(Math.min(KEYS_AT_ONCE, size.keys - keys.length)).map(() =>
      gateway.client.createKey('buyer'),
    );
    keys.push(...(await Promise.all(making)).map(({ key }) => key));
  }
  return {
    subject: gateway,
    request: (n) => mcpCall(`shop__order${n % size.tools}`, keys[n % keys.length] ?? '', n),
    accepts: receipts.noting(gateway),
  };
}

export const scale: Part = async (setting) => {
  const receipts = new Receipts();
  const targets = {
    small: await targetOf(setting.vendorUrl, { policies: 10, tools: 10, keys: 10 }, receipts),
    large: await targetOf(setting.vendorUrl, { policies: 1000, tools: 2000, keys: 10_000 }, receipts),
  };
  const { large } = await compare(
    '1,000 policies, 2,000 tools and 10,000 keys, and 10 of each',
    targets,
    'small',
    setting,
  );
  await receipts.check();
  await timeLists(
    await startGateway(setting.vendorUrl, [], filesOf({ policies: 100, tools: LISTED_TOOLS - 1 })),
  );
  return [atLeast("a large workspace: of a small one's throughput", large.share, 0.8)];
};

async function timeLists({ url, key }: Gateway): Promise<void> {
  const times = [];
  for (const id of range(200)) {
    const { path, ...request } = mcpRequest('tools/list', key, id);
    const startedAt = performance.now();
    const text = await (await fetch(url + path, request)).text();
    times.push(performance.now() - startedAt);
    assert.equal(text.match(/"name":"shop__/g)?.length, LISTED_TOOLS);
  }
  const [first = NaN] = times;
  console.log(
    `tools/list of ${LISTED_TOOLS} tools: ${first.toFixed(0)} ms at first, then ${quantile(times, 0.5).toFixed(1)} ms.`,
  );
}
