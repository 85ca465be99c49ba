import { buffer } from 'node:stream/consumers';
import { verifyFile } from '#libs/audit';
import { Fault, Verifier } from '#libs/ledger';
import { formatFault, formatVerdict } from '../../audit/report.js';
import type { Scene } from '../stage.js';

const STATUS = 'vendorStatus\\":';

export const proof: Scene = {
  title: 'Proof: an auditor needs only the file and a public key',
  async play(stage) {
    const { vkey } = await stage.admin.get<{ vkey: string }>(['ledger', 'key']);
    const anchors = { keys: [Verifier.of(vkey) as Verifier], earlier: [] };
    const file = await buffer(stage.admin.download(['ledger', 'export']));
    const leaves = file.toString().trimEnd().split('\n').length - 1;
    stage.say('export', `${leaves} entries and a signed checkpoint, ${file.length} bytes`);
    const verified = await verifyFile([file], anchors);
    stage.say('verify', formatVerdict(verified, 0).split('\n')[0] as string);
    stage.check('the signature covers every entry', verified.size, leaves);

    const at = file.indexOf(STATUS) + STATUS.length;
    const line = file.toString('utf8', 0, at).split('\n').length;
    const status = (): string => file.toString('utf8', at, at + 3);
    const honest = status();
    file.write('5', at);
    stage.say('edit', `one byte on line ${line}: the shop's status ${honest} becomes ${status()}`);
    const fault = await verifyFile([file], anchors).catch((error: unknown) => error);
    if (fault instanceof Fault) stage.say('verify', formatFault(fault));
    stage.check('the edited file fails, at that line', fault instanceof Fault && fault.line, line);
  },
};
