import { createReadStream } from 'node:fs';
import { type Finding, verifyFile } from '#libs/audit';
import { Fault, Verifier } from '#libs/ledger';
import { EXIT, Failure } from '../exit.js';
import { print, printJson } from '../output.js';
import { readCheckpoints } from './checkpoints.js';
import { formatFault, formatFinding, formatVerdict } from './report.js';

export interface VerifyOptions {
  key: string[];
  since?: string[];
  json?: boolean;
}

export async function verify(file: string, { key, since, json }: VerifyOptions): Promise<void> {
  const anchors = { keys: key.map(verifierOf), earlier: await readCheckpoints(since) };
  const show = async (finding: Finding): Promise<void> => {
    if (json) printJson(finding);
    else print(`${formatFinding(finding)}\n`);
    // Or a slow reader, such as a pager, would leave the whole bundle in memory.
    if (process.stdout.writableNeedDrain) await new Promise((done) => process.stdout.write('', done));
  };
  try {
    const verified = await verifyFile(file === '-' ? process.stdin : createReadStream(file), anchors, show);
    if (json) printJson({ verified: true, ...verified });
    else print(formatVerdict(verified, anchors.earlier.length));
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    if (json) printJson({ verified: false, fault: error.reason, line: error.line });
    else print(formatFault(error));
    process.exitCode = EXIT.invalid;
  }
}

function verifierOf(vkey: string): Verifier {
  const verifier = Verifier.of(vkey.trim());
  if (verifier) return verifier;
  // It is not repeated: a signing key given by mistake is a secret.
  throw new Failure(
    '--key is not a verifier key. Give the whole line that "counterfoil receipts key" prints.',
  );
}
