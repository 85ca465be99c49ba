import { SERVICES } from '#libs/runtime';
import { aftermathOf, read } from './aftermath.js';
import { Callers } from './callers.js';
import { LEASE_MS, roll, strike } from './faults.js';
import type { History } from './history.js';
import { type Call, callAt, type Fault, nameOf, scheduleOf } from './plan.js';
import type { Stage } from './stage.js';
import { Vendors } from './vendors.js';
import { type Bounds, boundsFor, workspaceFiles } from './workspace.js';

/** Of what the calls ask, so that budgets run out while faults still strike. */
const BUDGETED_PART = 0.7;
const AMPLE: Bounds = { texter: 1e11, writer: 1e11, refunds: 1e11 };

export interface Run {
  seed: number;
  calls: number;
  faults: Fault[];
  cluster: boolean;
  env: Record<string, string>;
  tell: (news: string) => void;
}

interface Scenario {
  isCalm: boolean;
  callers: number;
  env: Record<string, string>;
  /** Gives how often each fault struck. It calls `observe` whenever the stage is whole. */
  play(parts: {
    callers: Callers;
    vendors: Vendors;
    observe: () => Promise<void>;
  }): Promise<History['faults']>;
}

export function runFaults(stage: Stage, run: Run): Promise<History> {
  return perform(stage, run, {
    isCalm: false,
    callers: 32,
    env: { COUNTERFOIL_LEASE_MS: String(LEASE_MS) },
    async play({ callers, vendors, observe }) {
      const struck = run.faults.map((fault) => ({ name: nameOf(fault), count: 0 }));
      for (const { at, until, strikes } of scheduleOf(run.seed, run.calls, run.faults)) {
        await observe();
        callers.allow(until);
        await callers.reach(at);
        run.tell(`call ${at}: ${strikes.map(nameOf).join(', ')}`);
        await Promise.all(
          strikes.map(async (each) => {
            const tally = struck.find(({ name }) => name === nameOf(each));
            if ((await strike(stage, vendors, each)) && tally) tally.count++;
          }),
        );
      }
      await callers.reach(run.calls);
      return {
        ...Object.fromEntries(struck.map(({ name, count }) => [name, count])),
        'drop answer': vendors.dropped,
      };
    },
  });
}

/** Calls go on until every replica has been replaced, and replicas are replaced until there have been enough calls. */
export function runRolling(stage: Stage, run: Run): Promise<History> {
  return perform(stage, run, {
    isCalm: true,
    callers: 8,
    env: { COUNTERFOIL_STOP_DELAY_MS: '5000' },
    async play({ callers, observe }) {
      const stopped: string[] = [];
      callers.allow(Infinity);
      await callers.reach(50);
      for (let wave = 0; wave < 2 || callers.begun < run.calls; wave++) {
        await observe();
        run.tell(`call ${callers.begun}: SIGTERM to one replica of each service`);
        stopped.push(...(await roll(stage)));
      }
      return Object.fromEntries(
        SERVICES.map((service) => [`stop ${service}`, stopped.filter((each) => each === service).length]),
      );
    },
  });
}

async function perform(
  stage: Stage,
  { seed, calls, cluster, env }: Run,
  scenario: Scenario,
): Promise<History> {
  const { isCalm } = scenario;
  const planned = (index: number): Call => callAt(seed, index, isCalm);
  const bounds = isCalm
    ? AMPLE
    : boundsFor(
        Array.from({ length: calls }, (_, index) => planned(index)),
        BUDGETED_PART,
      );
  const vendors = stage.own(await Vendors.start((mark) => planned(Number(mark.slice(1)))));
  await stage.start(cluster, { ...scenario.env, ...env });
  const keys = await stage.furnish(workspaceFiles(vendors.urls, bounds));
  const callers = new Callers(
    {
      gateway: stage.fleet,
      keys,
      callAt: planned,
      triesMax: isCalm ? 1 : 12,
      read: stage.leaks.reader('answers'),
    },
    scenario.callers,
  );
  const checkpoints: string[] = [];
  const observe = async (): Promise<void> => {
    await stage.scrape();
    checkpoints.push(((await read(stage, '/ledger/checkpoint')).body as { checkpoint: string }).checkpoint);
  };
  const faults = await scenario.play({ callers, vendors, observe });
  await callers.finish();
  const aftermath = await aftermathOf(stage, checkpoints);
  return {
    calls: callers.begun,
    answers: callers.answers,
    effects: vendors.effects,
    bounds,
    faults,
    ...aftermath,
  };
}
