import assert from 'node:assert/strict';
import { serveCommands } from './worker.js';

await serveCommands(async (job) => {
  const { applicant, amount } = job.command.scope;
  // This key is the service account's on this case alone, so every case can use the same one.
  const pay = () =>
    job.call<{ id: string }>(
      'bank.createPayout',
      { body: { applicant, amount } },
      { 'idempotency-key': 'payout' },
    );

  let answer = await pay();
  while (answer.error?.code === 'approval_required') {
    job.say(`the payout of $${amount} is held, and waits for a person`);
    const approval = `/v1/approvals/${answer.error.approvalId ?? ''}?wait=30s`;
    // A token lasts an hour, and a person may take longer.
    do await job.onCase('POST', 'renew');
    while ((await job.send<{ state: string }>('GET', approval)).state === 'pending');
    answer = await pay();
  }
  assert(answer.result, answer.error?.message);
  job.say(`paid out as ${answer.result.id}`);
  return { payout: answer.result.id };
});
