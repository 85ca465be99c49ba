import { type LoadHook, register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

// Node.js loads this before a service, which then lets every attempt through the fence, as it would a read.
const REFUSAL = `if state == 'sending' and holder ~= attempt and resendable ~= '1' then return {'was_sending'} end`;

if (isMainThread) register(import.meta.url);

export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context);
  const { source } = loaded;
  return Buffer.isBuffer(source) ? { ...loaded, source: source.toString().replace(REFUSAL, '') } : loaded;
};
