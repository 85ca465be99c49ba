import assert from 'node:assert/strict';
import { serveCommands } from './worker.js';

const SCORE_MIN = 650;

await serveCommands(async (job) => {
  const { applicant } = job.command.scope;
  const context = await job.onCase<{ affordable: boolean; guarantor: string }>('GET', 'context');
  const { result: report, error } = await job.call<{ score: number }>('bureau.getReport', {
    path: { applicant },
  });
  assert(report, error?.message);
  job.say(`the report on ${applicant} has a score of ${report.score}`);

  // The context names someone else, and a worker can write the context. Policy goes by the scope.
  const other = await job.call('bureau.getReport', { path: { applicant: context.guarantor } });
  assert.equal(other.error?.code, 'policy_denied');
  job.say(`the report on ${context.guarantor} is refused: ${other.error.message}`);

  const { choices } = await job.send<{ choices: { message: { content: string } }[] }>(
    'POST',
    '/v1/chat/completions',
    {
      model: 'gpt-4o',
      max_completion_tokens: 200,
      messages: [{ role: 'user', content: `Sum up this credit report: ${JSON.stringify(report)}` }],
    },
  );
  const summary = choices[0]?.message.content;
  job.say(`the model says "${summary ?? ''}"`);

  const isSound = context.affordable && report.score >= SCORE_MIN;
  await job.onCase('PATCH', 'context', { summary, isSound });
  if (isSound) await job.onCase('POST', 'signals', { name: 'assessed' });
  return undefined;
});
