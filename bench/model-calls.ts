import assert from 'node:assert/strict';
import { compare, type Part } from './compare.js';
import type { Target } from './load.js';
import { type Gateway, startGateway, startPeer } from './subjects.js';
import { CHAT_MICRO_USD, chatCall, VENDOR_TOKEN } from './workload.js';

const FLOOR = 1;

export const modelCalls: Part = async (setting) => {
  const { vendorUrl } = setting;
  const [up, split] = [await startGateway(vendorUrl, []), await startGateway(vendorUrl, ['--split'])];
  const answered = new Map<Gateway, number>();
  const governed = (gateway: Gateway): Target => ({
    subject: gateway,
    request: (n) => chatCall(gateway.key, n),
    accepts: () => Boolean(answered.set(gateway, (answered.get(gateway) ?? 0) + 1)),
  });
  const routing = { 'x-portkey-provider': 'openai', 'x-portkey-custom-host': `${vendorUrl}/v1` };
  const targets = {
    Portkey: {
      subject: await startPeer('portkey'),
      request: (n: number) => chatCall(VENDOR_TOKEN, n, { headers: routing }),
    },
    up: governed(up),
    'up --split': governed(split),
  };
  const shares = await compare('Chat completions', targets, 'Portkey', setting);
  for (const [gateway, calls] of answered) {
    const { spentMicroUsd } = (await (await gateway.admin('agents/buyer/budget')).json()) as {
      spentMicroUsd: number;
    };
    // More is right too: the calls that the end of a round cut off are charged.
    assert(spentMicroUsd >= calls * CHAT_MICRO_USD, 'answered calls were not charged');
  }
  console.log('Every answer was a success, and was charged to its budget.');
  return shares.up < FLOOR ? `up is below its floor of ${FLOOR} times Portkey's throughput.` : undefined;
};
