import assert from 'node:assert/strict';
import { pause } from '#libs/async';
import { type ServiceName, SERVICES } from '#libs/runtime';
import { eventually } from '#libs/testkit';
import type { Strike } from './plan.js';
import type { Stage } from './stage.js';
import type { Vendors } from './vendors.js';

export const LEASE_MS = 2000;
const HELD_WRITES = 4;

/** Strikes, and waits until the fault is over. Says whether there was anything to strike. */
export async function strike(stage: Stage, vendors: Vendors, fault: Strike): Promise<boolean> {
  if (fault.target !== 'dispatch' || fault.kind === 'cut') return inflict(stage, fault);
  const release = vendors.hold();
  await briefly(() => vendors.held >= HELD_WRITES);
  // The signal is sent before `inflict` first waits.
  const over = inflict(stage, fault);
  release();
  return over;
}

/** Waits for something to strike at. Another fault may keep it from coming, so not without end. */
async function briefly(isThere: () => boolean): Promise<void> {
  await eventually(() => assert(isThere()), 10_000).catch(() => undefined);
}

async function inflict(stage: Stage, fault: Strike): Promise<boolean> {
  const lasting = (minMs: number, maxMs: number): number => minMs + fault.length * (maxMs - minMs);
  switch (fault.kind) {
    case 'kill':
    case 'kill both': {
      const all = stage.replicasOf(fault.target);
      const victims = fault.kind === 'kill' ? all.slice(fault.replica, fault.replica + 1) : all;
      await Promise.all(
        victims.map((victim) => stage.fleet.remove(victim).then(() => stage.add(fault.target))),
      );
      return victims.length > 0;
    }
    case 'pause': {
      const child = stage.replicasOf(fault.target)[fault.replica]?.child;
      if (!child?.kill('SIGSTOP')) return false;
      await pause(lasting(1.5 * LEASE_MS, 3 * LEASE_MS));
      return child.kill('SIGCONT');
    }
    case 'restart':
      await stage[fault.target].kill();
      await pause(lasting(0, 2.5 * LEASE_MS));
      await stage[fault.target].restart();
      return true;
    case 'cut': {
      const proxies = stage.proxiesOf(fault.target);
      await briefly(() => proxies.some(({ isInUse }) => isInUse));
      const cuts = proxies.map((proxy) => proxy.cut(lasting(100, 1000)));
      return (await Promise.all(cuts)).includes(true);
    }
    case 'silence':
      return stage
        .proxiesOf(fault.target)
        .map((proxy) => proxy.silence())
        .includes(true);
  }
}

/** Stops the older replica of each service with SIGTERM, and then starts another. Gives the services that it stopped. */
export function roll(stage: Stage): Promise<ServiceName[]> {
  return Promise.all(
    SERVICES.map(async (service) => {
      const [older = assert.fail(`no ${service} is running`)] = stage.replicasOf(service);
      const code = await stage.fleet.remove(older, 'SIGTERM');
      if (code !== 0) stage.mishaps.push(`${service} ended with ${String(code)} on SIGTERM`);
      await stage.add(service);
      return service;
    }),
  );
}
