import { Gauge } from 'prom-client';
import type { z } from 'zod';
import { type ElicitationSettings, type InquiryDeps, Waits } from '#libs/inquiry';
import { type ServiceContext, setting } from '#libs/runtime';
import { RedisApprovals } from '#libs/store';

export const INQUIRY_SETTINGS = {
  COUNTERFOIL_WAITS_MAX: setting.whole(512, 1, 10_000),
  COUNTERFOIL_APPROVAL_URL: setting.text
    .refine(
      (template) =>
        /^https?:\/\/\S*\{id\}\S*$/.test(template) &&
        URL.canParse(template) &&
        !/[{}]/.test(template.replace(/\{(id|workspace)\}/g, '')),
      'must be an http:// or https:// URL that holds {id}, and may hold {workspace}',
    )
    .optional(),
};

type Settings = z.infer<z.ZodObject<typeof INQUIRY_SETTINGS>> & { COUNTERFOIL_SERVICE_SECRET: string };

export function inquiryDeps({
  settings,
  link,
  metrics,
}: ServiceContext<Settings>): Pick<InquiryDeps, 'approvals' | 'waits'> & ElicitationSettings {
  const waits = new Waits(settings.COUNTERFOIL_WAITS_MAX);
  new Gauge({
    name: 'counterfoil_waits_open',
    help: 'Requests that are waiting on a receipt or an approval.',
    registers: [metrics],
    collect() {
      this.set(waits.count);
    },
  });
  return {
    waits,
    approvals: new RedisApprovals(link),
    approvalUrl: settings.COUNTERFOIL_APPROVAL_URL,
    stateSecret: settings.COUNTERFOIL_SERVICE_SECRET,
  };
}
