import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import type { ApprovalView, Receipt } from '#libs/contracts';
import { Gateway, LocalPostgres } from '#libs/testkit';
import { KEYS } from '../ledger/filled.js';
import { quantile } from '../load.js';
import { DAYS, fill } from './fill.js';
import { AGENTS, workspaceFiles } from './workspace.js';

const ROUNDS = 7;
const MEDIAN_MS_MAX = 500;
const CASES = 200;

const { values } = parseArgs({
  options: { receipts: { type: 'string', default: '1000000' }, only: { type: 'string' } },
});
const count = Number(values.receipts);
assert(Number.isSafeInteger(count) && count >= 10_000, '--receipts must be 10000 or more');
assert([undefined, 'sqlite', 'postgres'].includes(values.only), '--only must be sqlite or postgres');

type Read = (path: string) => Promise<string>;
type Figures = Record<string, { rows: number | string; 'median ms': number; 'slowest ms': number }>;

/** Reads as the console does, in a session. */
async function sessionAt(gateway: Gateway, terms: object): Promise<Read> {
  const { url } = (await gateway.admin('POST', '/console-links', terms)).body as { url: string };
  const opened = await fetch(`${gateway.adminUrl}/admin/v1/session`, {
    method: 'POST',
    headers: { origin: gateway.adminUrl, 'content-type': 'application/json' },
    body: JSON.stringify({ link: url.split('=')[1] }),
  });
  const { csrfToken } = (await opened.json()) as { csrfToken: string };
  const headers = {
    cookie: opened.headers.getSetCookie()[0]?.split(';')[0] ?? '',
    'x-csrf-token': csrfToken,
  };
  return async (path) => {
    const response = await fetch(`${gateway.adminUrl}/admin/v1/workspaces/acme${path}`, { headers });
    const text = await response.text();
    assert(response.ok, `${path}: ${text}`);
    return text;
  };
}

async function openCases(gateway: Gateway): Promise<string[]> {
  const keys = await Promise.all(AGENTS.map((agent) => gateway.createKey(agent)));
  const ids = [];
  for (let n = 0; n < CASES; n++) {
    const { status, body, text } = await gateway.edge(keys[n % keys.length]?.key ?? '', 'POST', '/v1/cases', {
      definition: 'dispute',
    });
    assert.equal(status, 201, text);
    ids.push((body as { id: string }).id);
  }
  return ids;
}

async function pathsOf(read: Read, caseId: string): Promise<Record<string, string>> {
  const day = new Date(Date.now() - (DAYS / 2) * 86_400_000).toISOString().slice(0, 10);
  const [old] = (JSON.parse(await read(`/receipts?to=${day}`)) as { receipts: Receipt[] }).receipts;
  const [request] = (JSON.parse(await read('/approvals')) as { approvals: ApprovalView[] }).approvals;
  assert(old && request);
  const searches = {
    newest: '',
    'a page halfway down': `before=${String(old.positions[0])}`,
    'one day': `from=${day}&to=${day}`,
    'an agent': 'agent=agent40',
    'a tool': 'tool=crm.call90',
    'a case': `case=${caseId}`,
    'an outcome': 'outcome=unknown',
    'a verification': 'verification=contradicted',
    'needing attention': 'attention=true',
    'the busiest agent, needing attention': 'agent=agent0&attention=true',
    'the busiest agent, with an outcome it never had': 'agent=agent0&outcome=not_sent',
    'a busy agent and a busy tool that never meet': 'agent=agent1&tool=shop.call0',
    'an outcome and a verification that never meet': 'outcome=failed&verification=verified',
    'search: a receipt id': `q=${old.id}`,
    'search: a vendor id': `q=${old.vendorRequestId ?? ''}`,
    'search: part of 11 agents': 'q=agent2',
    'search: part of 3 tools': 'q=call99',
    'search: part of 100 tools': 'q=mail',
    'search: part of 100 tools, needing attention': 'q=mail&attention=true',
    'search: part of 100 tools, by an agent with none': 'q=mail&agent=agent0',
    'search: nothing found': 'q=nothing',
  };
  const states = ['pending', 'approved', 'expired'];
  return {
    ...Object.fromEntries(
      Object.entries(searches).map(([name, query]) => [`receipts, ${name}`, `/receipts?${query}`]),
    ),
    'one receipt': `/receipts/${old.id}`,
    'its arguments': `/receipts/${old.id}/arguments`,
    'its proof': `/ledger/bundle?receiptId=${old.id}`,
    'approvals, all': '/approvals',
    ...Object.fromEntries(states.map((state) => [`approvals, ${state}`, `/approvals?state=${state}`])),
    'one approval': `/approvals/${request.id}`,
    ...Object.fromEntries(
      ['spend', 'connections', 'tools', 'agents', 'keys', 'cases'].map((name) => [name, `/${name}`]),
    ),
    'spend of an agent': '/spend?agent=agent0',
    'one case': `/cases/${caseId}`,
  };
}

async function timed(read: Read, path: string): Promise<Figures[string]> {
  const times = [];
  let text = '';
  for (let round = 0; round < ROUNDS; round++) {
    const startedAt = performance.now();
    text = await read(path);
    times.push(performance.now() - startedAt);
  }
  const [first] = /^\{"\w+":\[/.test(text)
    ? Object.values(JSON.parse(text) as Record<string, unknown[]>)
    : [];
  return {
    rows: first?.length ?? '',
    'median ms': Math.round(quantile(times, 0.5)),
    'slowest ms': Math.round(Math.max(...times)),
  };
}

async function measure(name: string, postgresUrl?: string): Promise<void> {
  const env = { ...KEYS, REDIS_URL: undefined, DATABASE_URL: postgresUrl };
  const gateway = await Gateway.start({ files: workspaceFiles(), env });
  const figures: Figures = {};
  try {
    const cases = await openCases(gateway);
    await gateway.halt();
    await fill(postgresUrl ?? `sqlite:${gateway.folder}/.counterfoil/counterfoil.db`, count, cases);
    await gateway.restart();
    const [auditor, approver] = [
      await sessionAt(gateway, { role: 'auditor' }),
      await sessionAt(gateway, { person: 'lead' }),
    ];
    for (const [label, path] of Object.entries(await pathsOf(auditor, cases[0] ?? ''))) {
      figures[label] = await timed(auditor, path);
      if (label.startsWith('approvals')) figures[`${label}, of an approver`] = await timed(approver, path);
    }
  } finally {
    await gateway.stop();
  }
  console.log(`${name}, ${count} receipts; ${ROUNDS} requests each, the first included`);
  console.table(figures);
  const slowest = Math.max(...Object.values(figures).map((each) => each['median ms']));
  console.log(
    `${slowest <= MEDIAN_MS_MAX ? 'holds' : 'FAILS'}: the slowest median is ${slowest} ms (${MEDIAN_MS_MAX} at most)`,
  );
  if (slowest > MEDIAN_MS_MAX) process.exitCode = 1;
}

console.log(`${cpus().length} x ${cpus()[0]?.model ?? 'CPU'}, Node.js ${process.version}`);
if (values.only !== 'postgres') await measure('SQLite');
if (values.only !== 'sqlite') {
  const postgres =
    (await LocalPostgres.start()) ?? assert.fail('PostgreSQL is not installed. Add --only sqlite.');
  await measure('PostgreSQL', postgres.url).finally(() => postgres.stop());
}
