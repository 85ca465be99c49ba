import { Counter, Gauge } from 'prom-client';
import { SHED_CAUSES, Shedder } from '#libs/intake';
import { type ServiceContext, setting } from '#libs/runtime';

export const SHEDDING_SETTINGS = { COUNTERFOIL_CALLS_OPEN_MAX: setting.whole(2048, 2) };

export function shedderFor({
  settings,
  metrics,
}: ServiceContext<{ COUNTERFOIL_CALLS_OPEN_MAX: number }>): Shedder {
  const shed = new Counter({
    name: 'counterfoil_shed_total',
    help: 'Calls that edge turned away with no receipt, by the bound that they met.',
    labelNames: ['why'],
    registers: [metrics],
  });
  for (const why of SHED_CAUSES) shed.inc({ why }, 0);
  const shedder = new Shedder(settings.COUNTERFOIL_CALLS_OPEN_MAX, (why) => shed.inc({ why }));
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
