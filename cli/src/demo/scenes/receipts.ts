import type { Receipt } from '#libs/contracts';
import { table } from '../../output.js';
import type { Scene } from '../stage.js';

export const receipts: Scene = {
  title: 'Receipts: what the ledger holds',
  async play(stage) {
    const { receipts } = await stage.admin.get<{ receipts: Receipt[] }>(['receipts'], { limit: 1000 });
    const rows = receipts
      .toReversed()
      .map((each) => [each.id, each.tool, each.outcome, each.verification, each.replays]);
    stage.say('ledger', table([['RECEIPT', 'TOOL', 'OUTCOME', 'VERIFICATION', 'REPLAYS'], ...rows]));
    const accountedFor = receipts.flatMap(({ id, replays }) => Array<string>(1 + replays).fill(id));
    const answered = stage.calls.map(({ receipt }) => receipt.id);
    stage.check(
      'every call is there, the denial and the replay too',
      accountedFor.filter((id) => answered.some((each) => each === id)).sort(),
      answered.toSorted(),
    );
    const seen = JSON.stringify([stage.calls, receipts]);
    stage.check("the shop's token is in no answer and no receipt", seen.includes(stage.shop.token), false);
  },
};
