import { type Command, Option } from 'commander';
import { type Output, save, withOutput } from '../audit/save.js';
import type { VerifyOptions } from '../audit/verify.js';
import { Failure } from '../exit.js';
import { repeated, withPeriod } from '../options.js';
import { note, print, printJson } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

const CONSISTENCY_PROOFS_MAX = 1000;

type Printing = Target & { json?: boolean };

interface BundleOptions extends Target, Output {
  from?: string;
  to?: string;
  receipt?: string;
  since?: string[];
}

/** The subcommands of `receipts` that concern the ledger as a whole. */
export function registerLedger(receipts: Command): void {
  withWorkspace(
    withOutput(
      receipts.command('export').description('write the whole ledger and its checkpoint as JSON Lines'),
    ),
  ).action(exportLedger);
  withWorkspace(
    withOutput(
      withPeriod(
        receipts
          .command('bundle')
          .description('write one file for an auditor: entries, arguments, policies, approvers and proofs'),
      )
        .addOption(new Option('--receipt <id>', 'one call, in place of a period').conflicts(['from', 'to']))
        .option(
          '--since <path>',
          'add proof that the ledger extends this checkpoint; may be repeated',
          repeated,
        ),
    ),
  ).action(bundle);
  receipts
    .command('verify')
    .description('check an export or a bundle, with no server; exit 1 names the first fault')
    .argument('<file>', 'the file, or - for standard input')
    .requiredOption(
      '--key <vkey>',
      'a verifier key of the ledger, from "receipts key"; may be repeated',
      repeated,
    )
    .option('--since <path>', 'an earlier checkpoint, or a folder of them; may be repeated', repeated)
    .option('--json', 'print {verified, …}, after a line for each part of a bundle')
    .action(async (file: string, options: VerifyOptions) =>
      (await import('../audit/verify.js')).verify(file, options),
    );
  withWorkspace(
    receipts
      .command('checkpoint')
      .description('print the latest signed checkpoint, to keep for "verify --since"')
      .option('--json', 'print {size, checkpoint}'),
  ).action(checkpoint);
  withWorkspace(
    receipts
      .command('key')
      .description("print the ledger's verifier key, which is public")
      .option('--json', 'print {vkey}, and retired keys if there are any'),
  ).action(key);
  withWorkspace(
    receipts
      .command('rotate-key')
      .description('pass the ledger to the key that was added to COUNTERFOIL_SIGNING_KEY')
      .option('--lost', 'go ahead though the old key is gone; auditors must then be given the new one')
      .option('--json', 'print {vkey, retired, handedOver}'),
  ).action(rotateKey);
}

async function exportLedger(options: Target & Output): Promise<void> {
  await save((await workspaceAt(options)).download(['ledger', 'export']), options);
}

async function bundle(options: BundleOptions): Promise<void> {
  const { from, to, receipt: receiptId } = options;
  const { readCheckpoints } = await import('../audit/checkpoints.js');
  const sizes = new Set((await readCheckpoints(options.since)).map(({ size }) => size));
  if (sizes.size > CONSISTENCY_PROOFS_MAX)
    throw new Failure(
      `A bundle takes ${CONSISTENCY_PROOFS_MAX} earlier checkpoints at most, not ${sizes.size}.`,
    );
  const query = { from, to, receiptId, since: [...sizes].join(',') || undefined };
  await save((await workspaceAt(options)).download(['ledger', 'bundle'], query), options);
}

async function checkpoint(options: Printing): Promise<void> {
  const head = await (await workspaceAt(options)).get<{ checkpoint: string }>(['ledger', 'checkpoint']);
  if (options.json) printJson(head);
  else print(head.checkpoint.trimEnd());
}

async function key(options: Printing): Promise<void> {
  const keys = await (await workspaceAt(options)).get<{ vkey: string }>(['ledger', 'key']);
  if (options.json) printJson(keys);
  else print(keys.vkey);
}

async function rotateKey(options: Printing & { lost?: boolean }): Promise<void> {
  const workspace = await workspaceAt(options);
  const rotation = await workspace.send<{ vkey: string; handedOver: boolean }>(
    'POST',
    ['ledger', 'key', 'rotate'],
    {
      lost: options.lost,
    },
  );
  if (options.json) printJson(rotation);
  else print(rotation.vkey);
  note(
    rotation.handedOver
      ? 'This key signs the ledger from now on. The old key has vouched for it, so either verifies a new export.'
      : 'This key signs the ledger from now on. The old key could not vouch for it: give it to your auditors.',
  );
}
