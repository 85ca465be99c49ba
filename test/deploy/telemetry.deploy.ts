import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { eventually, scratchFolder, writeFiles } from '#libs/testkit';
import { MeasuredGateway } from '../support/metrics.js';
import { kustomize, ofKind, Program, quietPort, ROOT, SERVICES } from './tools.js';

const PATIENCE_MS = 120_000;

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const { groups } = parse(read('telemetry/alerts.yml'));
const RULES = groups.flatMap(({ rules }) => rules);
const ALERTS = RULES.map(({ alert }) => alert);
const QUERIES = JSON.parse(read('telemetry/grafana/dashboard.json')).panels.flatMap(
  ({ title, targets = [] }) => targets.map(({ refId, expr }) => [title, refId, expr]),
);

describe('the alert rules', () => {
  const promtool = (...args) => new Program(['promtool', ...args]).output();

  it("pass promtool's check, and their tests", async () => {
    expect(await promtool('check', 'rules', 'telemetry/alerts.yml')).toContain(`${RULES.length} rules found`);
    expect(await promtool('test', 'rules', 'telemetry/alerts.test.yml')).toContain('SUCCESS');
  });

  it('each have a case that fires and one that stays quiet', () => {
    const cases = parse(read('telemetry/alerts.test.yml')).tests.flatMap((test) => test.alert_rule_test);
    for (const fires of [true, false]) {
      const covered = cases.filter(({ exp_alerts }) => exp_alerts.length > 0 === fires);
      expect(new Set(covered.map(({ alertname }) => alertname))).toEqual(new Set(ALERTS));
    }
  });

  it('each have an entry in the runbook, and link to it', () => {
    expect(read('docs/runbook.md').match(/(?<=^### ).*/gm)).toEqual(ALERTS);
    expect(RULES.map(({ annotations }) => annotations.runbook)).toEqual(
      ALERTS.map((alert) => `docs/runbook.md#${alert.toLowerCase()}`),
    );
  });

  it('are in the production overlay, as "npm run rules" copies them', async () => {
    const objects = await kustomize(join(ROOT, 'k8s/overlays/production'));
    expect(ofKind(objects, 'PrometheusRule').map(({ spec }) => spec)).toEqual([{ groups }]);
  });
});

describe('a real Prometheus that scrapes a busy gateway', () => {
  const measured = new MeasuredGateway();
  let folder, prometheus, address;

  const api = async (path, query = {}) => {
    const body = await (await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`)).json();
    expect(body).toMatchObject({ status: 'success' });
    return body.data;
  };
  const numbersOf = async (query) =>
    (await api('query', { query })).result.map(({ value }) => Number(value[1])).filter(Number.isFinite);

  beforeAll(async () => {
    await measured.start({ REDIS_URL: undefined });
    folder = await scratchFolder();
    address = `127.0.0.1:${await quietPort()}`;
    const targets = SERVICES.map((service) => new URL(measured.urlOf(service)).host);
    await writeFiles(folder, {
      'prometheus.yml': JSON.stringify({
        global: { scrape_interval: '2s', evaluation_interval: '2s' },
        rule_files: [join(ROOT, 'telemetry/alerts.yml')],
        scrape_configs: [{ job_name: 'counterfoil', static_configs: [{ targets }] }],
      }),
    });
    prometheus = new Program([
      'prometheus',
      `--config.file=${folder}/prometheus.yml`,
      `--storage.tsdb.path=${folder}/data`,
      `--web.listen-address=${address}`,
    ]);
    await prometheus.until(async () => (await numbersOf('counterfoil_info')).length === SERVICES.length);
    // Twice, since a route has no series until it is called, and a rate needs two samples.
    await measured.makeCalls();
    await prometheus.until(
      async () =>
        (await numbersOf('{route=~"/v1/chat/completions|.*/:ws/receipts", le="+Inf"}')).length === 2,
    );
    await measured.makeCalls();
  });

  afterAll(async () => {
    await prometheus?.stop();
    await measured.stop();
    await rm(folder, { recursive: true });
  });

  it.each(QUERIES)('has numbers for the panel "%s", query %s', (_title, _refId, expr) =>
    eventually(
      async () => expect(await numbersOf(expr.replace(/\$__(rate_interval|range)/g, '1h'))).not.toEqual([]),
      PATIENCE_MS,
    ),
  );

  it.each(RULES)('has series for each selector of $alert', async ({ expr }) => {
    for (const selector of expr.match(/counterfoil_\w+(\{.*?\})?/g))
      await eventually(
        async () => expect([selector, await numbersOf(selector)]).not.toEqual([selector, []]),
        PATIENCE_MS,
      );
  });

  it('evaluates every rule, and fires for the unknown and the contradicted call alone', () =>
    eventually(async () => {
      const rules = (await api('rules')).groups.flatMap((group) => group.rules);
      expect(rules.map(({ health }) => health)).toEqual(RULES.map(() => 'ok'));
      expect(rules.filter(({ state }) => state === 'firing').map(({ name }) => name)).toEqual([
        'CounterfoilOutcomesUnknown',
        'CounterfoilReceiptsContradicted',
      ]);
    }, PATIENCE_MS));
});
