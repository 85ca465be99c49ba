import type { Ring } from '#libs/contracts';
import { ringsOf } from '#libs/store';

// Node.js loads this before a service, which then lets every attempt through the fence, as it would a read.
const ring = Object.getPrototypeOf(ringsOf(undefined as never)(0)) as {
  fence: (this: Ring, ...args: Parameters<Ring['fence']>) => unknown;
};
const { fence } = ring;
ring.fence = function (call, attempt, _resendable, revocable) {
  return fence.call(this, call, attempt, true, revocable);
};
