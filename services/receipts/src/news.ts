import { approvalPageOf, type NoticeJob } from '#libs/contracts';
import { JobQueues } from '#libs/jobs';
import type { NewsDeps } from '#libs/notices';
import { argumentsTextOf, type RecordingDeps } from '#libs/recording';
import type { ServiceContext } from '#libs/runtime';
import { ApprovalTable, type Database } from '#libs/sql';
import { RedisApprovals } from '#libs/store';

/** Receipts announces approvals, since a notice must follow the commit and only it can open the arguments. */
export function newsDeps(
  deps: RecordingDeps,
  database: Database,
  { link, onStop, settings }: ServiceContext<{ COUNTERFOIL_CONSOLE_URL?: string }>,
): NewsDeps {
  const notices = new JobQueues<NoticeJob>(link, 'notices');
  onStop(() => notices.close());
  const table = new ApprovalTable(database);
  const consoleUrl = settings.COUNTERFOIL_CONSOLE_URL;
  return {
    notices,
    approvals: new RedisApprovals(link),
    async newsOf(workspace, id) {
      const record = await table.find(workspace, id);
      if (!record) return undefined;
      const { heldReceiptId: receiptId, rules } = record.request;
      return {
        ...record.view,
        arguments: await argumentsTextOf(deps, { workspace, receiptId }),
        policies: rules.map(({ policy }) => policy),
        url: consoleUrl && approvalPageOf(consoleUrl, workspace, id),
      };
    },
  };
}
