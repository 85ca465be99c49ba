import { cp, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { parseEnv } from 'node:util';
import { parse } from 'yaml';
import { eventually, GatewayClient } from '#libs/testkit';
import { insideCompose } from '../integration/target.js';
import { Stage } from './stage.js';
import { Program, SECRETS_OF, SERVICES } from './tools.js';

const PATIENCE_MS = 120_000;

let stage, config, rootFiles, telemetry;
const started = new Map();
const gateway = new GatewayClient();

const volume = (name) => join(stage.folder, 'volumes', name);
const secretsOf = (name) => containerOf(name).mounts['/run/counterfoil'];
const envOf = async (name) => parseEnv(await readFile(join(secretsOf(name), 'env'), 'utf8'));
const unescaped = (words) => words?.map((word) => word.replaceAll('$$', () => '$'));

function containerOf(name) {
  const { image, entrypoint, command, environment = {}, volumes, tmpfs = [] } = config.services[name];
  const args = unescaped(command) ?? [];
  const ports = [environment.COUNTERFOIL_PORT ?? [], args.filter((_, at) => /^--.*port$/.test(args[at - 1]))];
  return {
    image,
    entrypoint: unescaped(entrypoint),
    args,
    env: environment,
    ports: name === 'postgres' ? [5432] : ports.flat().map(Number),
    mounts: Object.fromEntries([
      ...volumes.map(({ source, target }) => [target, volume(source)]),
      ...tmpfs.map((target) => [target, volume(`${name}-tmpfs`)]),
    ]),
  };
}

/** As compose does: after what the service depends on, and until it is healthy or done. */
function up(name) {
  if (!started.has(name)) started.set(name, start(name));
  return started.get(name);
}

async function start(name) {
  const { depends_on = {}, healthcheck } = config.services[name];
  await Promise.all(Object.keys(depends_on).map(up));
  const container = containerOf(name);
  const program = stage.run(container);
  if (!healthcheck) return program.output();
  const [form, ...words] = unescaped(healthcheck.test);
  const check = form === 'CMD-SHELL' ? ['sh', '-c', ...words] : words;
  // Each check is a process, so none is spent before the port is open.
  await program.until(
    async () =>
      (await stage.isOpen(container.ports[0])) && (await stage.run(container, check).ended).code === 0,
  );
  return program;
}

async function configOf(profile, env = {}) {
  const command = [
    'docker-compose',
    '--env-file',
    '/dev/null',
    '--profile',
    profile,
    'config',
    '--format=json',
  ];
  return JSON.parse(await new Program(command, { env: { HOME: stage.folder, ...env } }).output());
}

beforeAll(async () => {
  stage = await Stage.create();
  rootFiles = await stage.rootFiles();
  config = await configOf('cli');
  telemetry = (await configOf('telemetry', { TRACES_URL: 'http://jaeger:4318' })).services;
  for (const name of Object.keys(config.services)) {
    const { ports, mounts } = containerOf(name);
    for (const port of ports) await stage.expose(`${name}:${port}`, port);
    for (const folder of Object.values(mounts)) await mkdir(folder, { recursive: true });
  }
  const { '/secrets': outer, ...inner } = containerOf('secrets').mounts;
  for (const [path, folder] of Object.entries(inner))
    await symlink(folder, join(outer, relative('/secrets', path)));

  await up('secrets');
  await stage.runPostgres(containerOf('postgres').env);
  started.set('postgres', Promise.resolve());
  for (const file of SERVICES.map((name) => join(secretsOf(name), 'env')))
    await writeFile(file, stage.map(await readFile(file, 'utf8')));
  await up('edge');
  const published = (name) => stage.urlOf(config.services[name].ports[0].target);
  Object.assign(gateway, { url: published('edge'), adminUrl: published('control') });
});

afterAll(() => stage?.stop());

const cli = (...args) => stage.run({ ...containerOf('cli'), args }).output();

it('starts every container but the command line, and publishes ports on loopback only', () => {
  expect([...started.keys(), 'cli'].sort()).toEqual(Object.keys(config.services).sort());
  const ports = Object.values(config.services).flatMap(({ ports = [] }) => ports);
  expect(ports.map(({ host_ip }) => host_ip)).toEqual(['127.0.0.1', '127.0.0.1']);
});

it('puts each container on a network with those that it dials, and only dispatch with the vendor', () => {
  const on = (network) =>
    Object.keys(config.services).filter((name) => network in (config.services[name].networks ?? {}));
  expect(on('inside').sort()).toEqual([...SERVICES, 'apply', 'cli', 'postgres', 'redis'].sort());
  expect(on('vendors').sort()).toEqual(['dispatch', 'vendor']);
  expect(Object.keys(config.services.vendor.networks)).toEqual(['vendors']);
});

it.each(SERVICES)('gives %s its own secrets and no others', async (name) => {
  expect(Object.keys(containerOf(name).mounts)).toEqual(['/run/counterfoil']);
  expect(await readdir(secretsOf(name))).toEqual(['env']);
  expect(Object.keys(await envOf(name)).sort()).toEqual(SECRETS_OF[name]);
});

it('gives PostgreSQL the password that the services send', async () => {
  const postgres = containerOf('postgres');
  const password = await readFile(stage.map(postgres.env.POSTGRES_PASSWORD_FILE, postgres), 'utf8');
  expect(new URL((await envOf('control')).DATABASE_URL).password).toBe(password);
});

it('runs Redis with a password, and with the settings that lose nothing', async () => {
  const ask = (script) => stage.run(containerOf('redis'), ['sh', '-c', script]).ended;
  const refused = await ask('redis-cli -p 6379 ping');
  expect(refused.stdout + refused.stderr).toContain('NOAUTH');
  for (const [name, value] of Object.entries({
    appendonly: 'yes',
    appendfsync: 'always',
    'maxmemory-policy': 'noeviction',
  })) {
    const { stdout } = await ask(
      `REDISCLI_AUTH=$(cat /run/counterfoil/password) redis-cli -p 6379 config get ${name}`,
    );
    expect(stdout).toBe(`${name}\n${value}\n`);
  }
});

it('makes a refund that gets a verified receipt, and a model call', async () => {
  const key = (await cli('keys', 'create', 'support')).trim();
  const refund = await gateway.call(key, 'shop.createRefund', {
    body: { order_id: 'ord_1001', amount: 1200 },
  });
  expect(refund).toMatchObject({ status: 200, body: { receipt: { outcome: 'succeeded' } } });
  await eventually(async () => {
    const { body } = await gateway.edge(key, 'GET', `/v1/receipts/${refund.body.receipt.id}`);
    expect(body).toMatchObject({ outcome: 'succeeded', verification: 'verified' });
  }, PATIENCE_MS);
  const chat = { model: 'demo-writer', max_tokens: 50, messages: [{ role: 'user', content: 'Hello' }] };
  expect(await gateway.edge(key, 'POST', '/v1/chat/completions', chat)).toMatchObject({ status: 200 });
});

describe('the telemetry profile', () => {
  const meet = (one, other) =>
    Object.keys(telemetry[one].networks).some((name) => name in telemetry[other].networks);

  it('adds three containers, published on loopback, that share a network with those they serve', () => {
    const added = Object.keys(telemetry).filter((name) => !(name in config.services));
    expect(added.sort()).toEqual(['grafana', 'jaeger', 'prometheus']);
    for (const name of added) expect(telemetry[name].ports).toMatchObject([{ host_ip: '127.0.0.1' }]);
    expect(SERVICES.filter((name) => meet(name, 'prometheus') && meet(name, 'jaeger'))).toEqual(SERVICES);
    expect([meet('grafana', 'prometheus'), meet('grafana', 'redis')]).toEqual([true, false]);
  });

  it('sends traces to TRACES_URL, and nowhere without it', () => {
    const endpoints = (services) =>
      SERVICES.map((name) => services[name].environment.OTEL_EXPORTER_OTLP_ENDPOINT);
    expect(endpoints(telemetry)).toEqual(SERVICES.map(() => 'http://jaeger:4318'));
    expect(endpoints(config.services)).toEqual(SERVICES.map(() => ''));
  });

  it("gives Grafana the dashboard, and Prometheus's address", async () => {
    const { volumes, environment } = telemetry.grafana;
    const read = async (path) => {
      const { source, target } = volumes.find((each) => path.startsWith(`${each.target}/`));
      return parse(await readFile(join(source, relative(target, path)), 'utf8'));
    };
    const { datasources } = await read('/etc/grafana/provisioning/datasources/prometheus.yml');
    expect(datasources).toMatchObject([{ url: `http://prometheus:${telemetry.prometheus.ports[0].target}` }]);
    const [{ options }] = (await read('/etc/grafana/provisioning/dashboards/counterfoil.yml')).providers;
    expect(environment.GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH).toBe(`${options.path}/dashboard.json`);
    expect(await read(`${options.path}/dashboard.json`)).toMatchObject({ title: 'Counterfoil' });
  });

  it("scrapes every service and loads the rules, with Prometheus's own command and configuration", async () => {
    const { image, command, volumes, ports } = telemetry.prometheus;
    const [settings, data] = volumes;
    const mounts = { [settings.target]: volume('telemetry'), [data.target]: volume(data.source) };
    await cp(settings.source, volume('telemetry'), { recursive: true });
    const file = join(volume('telemetry'), 'prometheus.yml');
    const text = stage.map(await readFile(file, 'utf8'));
    const [{ targets }] = parse(text).scrape_configs[0].static_configs;
    expect(targets).toEqual(SERVICES.map(() => expect.stringMatching(/^127\.0\.0\.1:/)));
    await writeFile(file, text);
    const port = ports[0].target;
    await stage.expose(`prometheus:${port}`, port);
    const program = stage.run({
      image,
      entrypoint: ['prometheus'],
      args: command,
      env: {},
      ports: [port],
      mounts,
    });
    const api = async (path) => (await (await fetch(`${stage.urlOf(port)}/api/v1/${path}`)).json()).data;
    const scraped = async () =>
      (await api('query?query=counterfoil_info')).result.map(({ metric }) => metric.component);
    await program.until(async () => (await scraped()).length === SERVICES.length);
    expect((await scraped()).sort()).toEqual([...SERVICES].sort());
    expect((await api('rules')).groups).toContainEqual(
      expect.objectContaining({ name: 'counterfoil-ledger' }),
    );
  });
});

it('passes the integration suite', async () => {
  const { adminToken, vendor } = await insideCompose(envOf);
  const env = {
    INTEGRATION_URL: gateway.url,
    INTEGRATION_ADMIN_URL: gateway.adminUrl,
    INTEGRATION_ADMIN_TOKEN: adminToken,
    INTEGRATION_SHOP_URL: stage.map(vendor.shopUrl),
    INTEGRATION_PROVIDER_URL: stage.map(vendor.providerUrl),
    INTEGRATION_SHOP_TOKEN: vendor.SHOP_TOKEN,
    INTEGRATION_PROVIDER_KEY: vendor.PROVIDER_KEY,
  };
  const jest = [process.execPath, '--experimental-vm-modules', 'node_modules/jest/bin/jest.js'];
  const report = await new Program([...jest, '-c', 'test/integration/jest.config.js', '--json'], {
    env,
  }).output();
  expect(JSON.parse(report)).toMatchObject({ success: true, numPendingTests: 0 });
});

it('keeps every secret on a second start', async () => {
  const before = await envOf('control');
  expect(await stage.run(containerOf('secrets')).output()).toMatch(/^(Kept .*\n)+$/);
  expect(await envOf('control')).toEqual(before);
});

it('writes nothing outside its mounts', async () => {
  expect(await stage.rootFiles()).toEqual(rootFiles);
});
