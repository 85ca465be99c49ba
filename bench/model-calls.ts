import assert from 'node:assert/strict';
import { compare } from './compare.js';
import { atLeast, atMost, type Part } from './goals.js';
import type { Target } from './load.js';
import { type Gateway, startGateway, startPeer } from './subjects.js';
import { CHAT_MICRO_USD, chatCall, LONG_PROMPT, VENDOR_TOKEN } from './workload.js';

type Asking = Parameters<typeof chatCall>[2];

export const modelCalls: Part = async (setting) => {
  const { vendorUrl } = setting;
  const [up, split] = [await startGateway(vendorUrl, []), await startGateway(vendorUrl, ['--split'])];
  const portkey = await startPeer('portkey');
  const answered = new Map<Gateway, number>();
  const headers = { 'x-portkey-provider': 'openai', 'x-portkey-custom-host': `${vendorUrl}/v1` };
  const targetsFor = (asking: Asking): Record<'Portkey' | 'up' | 'up --split', Target> => {
    const governed = (gateway: Gateway): Target => ({
      subject: gateway,
      request: (n) => chatCall(gateway.key, n, asking),
      accepts: () => Boolean(answered.set(gateway, (answered.get(gateway) ?? 0) + 1)),
    });
    return {
      Portkey: { subject: portkey, request: (n) => chatCall(VENDOR_TOKEN, n, { ...asking, headers }) },
      up: governed(up),
      'up --split': governed(split),
    };
  };
  const short = await compare('Chat completions', targetsFor({}), 'Portkey', setting);
  const long = await compare(
    'A 200 kB prompt with a stream of 500 chunks',
    targetsFor({ stream: true, prompt: LONG_PROMPT }),
    'Portkey',
    { ...setting, warmUpSeconds: setting.seconds },
  );
  for (const [gateway, calls] of answered) {
    const { spentMicroUsd } = (await (await gateway.admin('agents/buyer/budget')).json()) as {
      spentMicroUsd: number;
    };
    // More is right too: the calls that the end of a round cut off are charged.
    assert(spentMicroUsd >= calls * CHAT_MICRO_USD, 'answered calls were not charged');
  }
  console.log('Every answer was a success, and was charged to its budget.');
  return [
    atLeast("model calls: of Portkey's throughput", short.up.share, 1.4),
    atMost("a long prompt and stream: of Portkey's CPU", long.up.cpuMsPerCall / long.Portkey.cpuMsPerCall, 1),
  ];
};
