import { isAbsolute } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Counter } from 'prom-client';
import type { z } from 'zod';
import { repeat } from '#libs/async';
import { messageOf } from '#libs/contracts';
import { Signer } from '#libs/ledger';
import { checkpointPusher, type RecordingDeps, witnessAt } from '#libs/recording';
import { fromZero, type ServiceContext, setting } from '#libs/runtime';

const SWEEP_EVERY_MS = 60_000;
// Each batch that expires is a ledger entry, so this is rarer than the sweep.
const EXPIRE_EVERY_MS = 60 * 60_000;

export const ledgerSettings = {
  COUNTERFOIL_SIGNING_KEY: setting.text
    .transform((keys) => keys.split(',').map((key) => key.trim()))
    .pipe(setting.key32.array()),
  COUNTERFOIL_RESTORE_LABEL: setting.text
    .regex(/^[\w.-]{1,64}$/, 'must be letters, digits, ".", "_" or "-"')
    .optional(),
  COUNTERFOIL_RETENTION_DAYS: setting.whole(0, 0, 36_500),
  COUNTERFOIL_WITNESS: setting.text
    .refine(
      (target) => isAbsolute(target) || setting.httpUrl.safeParse(target).success,
      'must be an http:// or https:// URL, or the absolute path of a folder',
    )
    .optional(),
  COUNTERFOIL_WITNESS_TOKEN: setting.text
    .regex(/^[!-~]+$/, 'must be printable ASCII, with no spaces')
    .optional(),
  COUNTERFOIL_WITNESS_EVERY_MS: setting.whole(60_000, 100, 24 * 60 * 60_000),
};

type Settings = z.infer<z.ZodObject<typeof ledgerSettings>>;

export function signingOf(settings: Settings): { signers: Signer[]; restoreLabel?: string } {
  return {
    signers: settings.COUNTERFOIL_SIGNING_KEY.map((key) => new Signer(key)),
    restoreLabel: settings.COUNTERFOIL_RESTORE_LABEL,
  };
}

/** Starts the jobs that run beside the ledger: the sweeps, retention, and pushes to the witness. */
export function keepUp(
  { reader, writer, holdings }: Pick<RecordingDeps, 'reader' | 'writer' | 'holdings'>,
  settings: Settings,
  { log, metrics, onStop }: Pick<ServiceContext, 'log' | 'metrics' | 'onStop'>,
): void {
  const stopping = new AbortController();
  // Each also runs at the start, or a service that restarts often would never get to it.
  const schedule = (name: string, everyMs: number, work: () => Promise<unknown>): void => {
    const onError = (err: unknown): void => log.warn({ err }, `${name} failed`);
    const first = work().catch(onError);
    const job = repeat(everyMs, () => first.then(work), onError);
    onStop(async () => {
      stopping.abort();
      await Promise.all([first, job.stop()]);
    });
  };
  schedule('sweeping old results', SWEEP_EVERY_MS, () => writer.sweepResults(Date.now()));
  schedule('sweeping old claims, totals and holds', SWEEP_EVERY_MS, () => holdings.sweep(Date.now()));

  const keptDays = settings.COUNTERFOIL_RETENTION_DAYS;
  if (keptDays > 0) {
    schedule('erasing old arguments', EXPIRE_EVERY_MS, async () => {
      for (const { workspace } of await reader.heads()) {
        // SQLite answers without yielding, so the wait lets calls through between batches.
        while (!stopping.signal.aborted && (await writer.expire(workspace, keptDays)) > 0)
          await setImmediate();
      }
    });
  }

  if (settings.COUNTERFOIL_WITNESS === undefined) return;
  const pushes = new Counter({
    name: 'counterfoil_witness_pushes_total',
    help: 'Checkpoints sent to the witness.',
    labelNames: ['result'],
    registers: [metrics],
  });
  fromZero(pushes, 'result', ['taken', 'failed']);
  const witness = witnessAt(settings.COUNTERFOIL_WITNESS, settings.COUNTERFOIL_WITNESS_TOKEN);
  const push = checkpointPusher(reader, witness, (workspace, error) => {
    pushes.inc({ result: error ? 'failed' : 'taken' });
    if (error) log.warn({ workspace, cause: messageOf(error) }, 'the witness did not take a checkpoint');
  });
  schedule('pushing checkpoints', settings.COUNTERFOIL_WITNESS_EVERY_MS, push);
}
