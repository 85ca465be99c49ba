import { Counter, Gauge } from 'prom-client';
import { SHED_CAUSES, Shedder } from '#libs/intake';
import { type ServiceContext, setting } from '#libs/runtime';

export const SHEDDING_SETTINGS = {
  COUNTERFOIL_CALLS_OPEN_MAX: setting.whole(8192, 2),
  COUNTERFOIL_PROMPT_BYTES_MAX: setting.whole(512 * 2 ** 20, 1024),
};

const SAMPLE_MS = 250;
const BUSY_UTILIZATION = 0.9;

export function shedderFor(
  context: ServiceContext<Record<keyof typeof SHEDDING_SETTINGS | 'COUNTERFOIL_BACKLOG_AGE_MS_MAX', number>>,
): Shedder {
  const { settings, metrics } = context;
  const shed = new Counter({
    name: 'counterfoil_shed_total',
    help: 'Calls that edge turned away with no receipt, by the bound that they met.',
    labelNames: ['why'],
    registers: [metrics],
  });
  for (const why of SHED_CAUSES) shed.inc({ why }, 0);
  const shedder = new Shedder({
    places: settings.COUNTERFOIL_CALLS_OPEN_MAX,
    bytes: settings.COUNTERFOIL_PROMPT_BYTES_MAX,
    backlogAgeMsMax: settings.COUNTERFOIL_BACKLOG_AGE_MS_MAX,
    isBusy: watchEventLoop(),
    count: (why) => shed.inc({ why }),
  });
  new Gauge({
    name: 'counterfoil_calls_open',
    help: 'Calls that hold a place on this replica.',
    registers: [metrics],
    collect() {
      this.set(shedder.open);
    },
  });
  return shedder;
}

/** It looks when asked, as the long turns at the start of a flood would keep a timer waiting. */
function watchEventLoop(): () => boolean {
  let last = performance.eventLoopUtilization();
  let isBusy = false;
  return () => {
    const { idle, active, utilization } = performance.eventLoopUtilization(last);
    if (idle + active >= SAMPLE_MS)
      [isBusy, last] = [utilization >= BUSY_UTILIZATION, performance.eventLoopUtilization()];
    return isBusy;
  };
}
