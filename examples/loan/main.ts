import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { Stage } from './stage.js';

const PATIENCE_MS = 120_000;
const SCOPE = { applicant: 'A-1001', amount: 25_000 };
const CONTEXT = { income: 5200, instalment: 780, guarantor: 'A-2002' };

const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());

async function send<T>(token: string, method: string, url: string, body?: object): Promise<T> {
  const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  const answer: unknown = await response.json();
  assert(response.ok, `${method} ${url}: ${JSON.stringify(answer)}`);
  return answer as T;
}

async function until<T>(what: string, look: () => Promise<T | undefined | false>): Promise<T> {
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt;) {
    const seen = await look();
    if (seen) return seen;
    await setTimeout(100, undefined, { signal: stopping.signal });
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

async function approveLoan(stage: Stage): Promise<void> {
  const { url, adminUrl, adminToken } = stage.gateway;
  const admin = <T>(method: string, path: string, body?: object): Promise<T> =>
    send(adminToken, method, `${adminUrl}/admin/v1/workspaces/lender/${path}`, body);
  const { key } = await admin<{ key: string }>('POST', 'keys', { agent: 'loan-desk' });

  console.log(`\n1. Agent loan-desk opens a case for ${JSON.stringify(SCOPE)}, and a module checks it.`);
  const opening = { definition: 'loan', scope: SCOPE, context: CONTEXT };
  const { id } = await send<{ id: string }>(key, 'POST', `${url}/v1/cases`, opening);
  const onCase = <T>(method: string, route: string): Promise<T> =>
    send(key, method, `${url}/v1/cases/${id}/${route}`);
  const succeeds = async (binding: string): Promise<void> => {
    const run = await until(binding, async () => {
      type Item = { binding: string; runs: { outcome?: string; reason?: string }[] };
      const { planItems } = await admin<{ planItems: Item[] }>('GET', `cases/${id}`);
      return planItems.find((item) => item.binding === binding)?.runs.find(({ outcome }) => outcome);
    });
    assert.equal(run.outcome, 'success', `${binding}: ${run.reason ?? ''}`);
  };
  await succeeds('precheck');
  console.log(`  precheck: the context is now ${JSON.stringify(await onCase('GET', 'context'))}`);

  console.log('\n2. A worker with rights to this case alone assesses it, and its signal starts the payout.');
  await onCase('POST', 'bindings/assess/start');
  await succeeds('assess');
  const held = await until(
    'the payout',
    async () => (await admin<{ approvals: { id: string }[] }>('GET', 'approvals')).approvals[0],
  );
  assert.deepEqual(stage.vendors.payouts, []);

  console.log(`\n3. A person sees the case, and approves.\n\n$ counterfoil approvals show ${held.id}`);
  const { token } = await admin<{ token: string }>('POST', 'people/credit-officer/tokens');
  const asOfficer = { COUNTERFOIL_PERSONAL_TOKEN: token };
  console.log(`${await stage.counterfoil(['approvals', 'show', held.id], asOfficer)}\n`);
  await stage.counterfoil(['approvals', 'approve', held.id], asOfficer);
  await succeeds('pay');
  assert.deepEqual(stage.vendors.payouts, [SCOPE]);
  assert.deepEqual(stage.vendors.reportsRead, [SCOPE.applicant]);

  await onCase('POST', 'close');
  // Usage reaches SQL a moment after its call.
  await until('the usage of three calls', async () => {
    const { usage } = await admin<{ usage: { calls: number; microUsd: number }[] }>(
      'GET',
      `usage?case=${id}`,
    );
    return (
      usage.filter(({ calls }) => calls > 0).length === 3 &&
      usage.filter(({ microUsd }) => microUsd > 0).length === 2
    );
  });
  console.log(`\n4. Agent loan-desk closes the case.\n\n$ counterfoil cases show ${id}`);
  console.log(await stage.counterfoil(['cases', 'show', id]));
}

const stage = new Stage();
try {
  console.log('Starting stand-ins for a credit bureau, a bank and a model, two workers, and Counterfoil.');
  await stage.start();
  await approveLoan(stage);
} catch (error) {
  if (!stopping.signal.aborted) {
    console.error(stage.logs);
    throw error;
  }
} finally {
  await stage.stop();
}
