import { mkdir, readdir, readFile, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { eventually, GatewayClient, runCli, writeFiles } from '#libs/testkit';
import { Stage } from './stage.js';
import { copyOfManifests, kustomize, ofKind, Program, selects, SERVICES } from './tools.js';

const REVISION = '4f2a9c1d0b7e6a5f8c3d2e1b0a9f8e7d6c5b4a39';
const SHOP_TOKEN = 'CANARY-shop-token';
const PATIENCE_MS = 120_000;

let stage, manifests, objects, production, rootFiles;
const secrets = { 'vendor-secrets': { SHOP_TOKEN } };
const pods = {};
const gateway = new GatewayClient();

const named = (kind, name) => ofKind(objects, kind).find(({ metadata }) => metadata.name === name);
const portOf = (container, name) => container.ports.find((port) => port.name === name).containerPort;

/** The container port behind a port of a Service, in the one workload that it selects. */
function behind({ spec }, { targetPort }) {
  const selected = ofKind(objects, 'Deployment', 'StatefulSet')
    .map((workload) => workload.spec.template)
    .filter(({ metadata }) => selects({ matchLabels: spec.selector }, metadata.labels));
  expect(selected).toHaveLength(1);
  return portOf(selected[0].spec.containers[0], targetPort);
}

/** A workload's container as the kubelet would make it. */
async function containerOf({ metadata: { name }, spec: { template } }) {
  const [{ image, command, args = [], env: listed, envFrom = [], ports = [], volumeMounts = [] }] =
    template.spec.containers;
  const env = Object.assign(
    {},
    ...envFrom.map(({ configMapRef }) => named('ConfigMap', configMapRef.name).data),
  );
  for (const { name, value, valueFrom: { secretKeyRef, fieldRef } = {} } of listed) {
    if (secretKeyRef) env[name] = secrets[secretKeyRef.name][secretKeyRef.key];
    else env[name] = fieldRef ? template.metadata.annotations[/'(.*)'/.exec(fieldRef.fieldPath)[1]] : value;
    expect([name, env[name]]).toEqual([name, expect.any(String)]);
  }
  const mounts = {};
  for (const mount of volumeMounts) {
    mounts[mount.mountPath] = join(stage.folder, 'volumes', name, mount.name);
    await project(
      mounts[mount.mountPath],
      filesOf(template.spec.volumes?.find((each) => each.name === mount.name)),
    );
  }
  const expanded = args.map((word) => word.replace(/\$\((\w+)\)/g, (_, variable) => env[variable]));
  return {
    image,
    entrypoint: command,
    args: expanded,
    env,
    ports: ports.map((port) => port.containerPort),
    mounts,
  };
}

function filesOf({ secret, configMap } = {}) {
  if (!configMap) return secret ? secrets[secret.secretName] : {};
  const { data } = named('ConfigMap', configMap.name);
  expect(configMap.items.map(({ key }) => key).sort()).toEqual(Object.keys(data).sort());
  return Object.fromEntries(configMap.items.map(({ key, path }) => [path, stage.map(data[key])]));
}

/** The kubelet links each top name through `..data` into a dated folder. */
async function project(folder, files) {
  const dated = '..2027_01_01_00_00_00.1';
  await mkdir(join(folder, dated), { recursive: true });
  await writeFiles(join(folder, dated), files);
  await symlink(dated, join(folder, '..data'));
  for (const name of await readdir(join(folder, dated)))
    await symlink(join('..data', name), join(folder, name));
}

async function passes({ exec, httpGet }, spec, container) {
  if (exec) return (await stage.run(container, exec.command).ended).code === 0;
  const response = await fetch(stage.urlOf(portOf(spec, httpGet.port)) + httpGet.path);
  await response.text();
  return response.ok;
}

async function start(workload) {
  const container = await containerOf(workload);
  const [spec] = workload.spec.template.spec.containers;
  const program = stage.run(container);
  pods[workload.metadata.name] = { container, program };
  for (const probe of [spec.startupProbe, spec.readinessProbe, spec.livenessProbe].filter(Boolean))
    await program.until(() => passes(probe, spec, container));
}

beforeAll(async () => {
  [stage, manifests] = [await Stage.create(), await copyOfManifests()];
  rootFiles = await stage.rootFiles();
  const workspace = join(manifests, 'overlays/workspace');
  await new Program(['kustomize', 'edit', 'set', 'annotation', `counterfoil/revision:${REVISION}`], {
    cwd: workspace,
  }).output();
  objects = [...(await kustomize(join(manifests, 'overlays/dev'))), ...(await kustomize(workspace))];
  production = await kustomize(join(manifests, 'overlays/production'));

  const folder = join(stage.folder, 'secrets');
  expect(await runCli(['secrets', 'generate', folder, '--for', 'kubernetes', '--with-stores'])).toMatchObject(
    { code: 0 },
  );
  for (const file of await readdir(folder)) {
    const { metadata, stringData } = parse(await readFile(join(folder, file), 'utf8'));
    secrets[metadata.name] = stringData;
  }
  for (const service of ofKind(objects, 'Service')) {
    const { name, namespace } = service.metadata;
    for (const port of service.spec.ports)
      for (const host of [name, `${name}.${namespace}.svc`])
        await stage.expose(`${host}:${port.port}`, behind(service, port));
  }
  await stage.expose('shop.vendors.svc:9000', 9000);
  const vendor = stage.run({
    image: 'counterfoil:',
    args: ['demo-vendor', '--port', '9000', '--provider-port', '0'],
    env: { SHOP_TOKEN, PROVIDER_KEY: 'unused' },
    ports: [9000],
  });

  const { env } = await containerOf(named('StatefulSet', 'postgres'));
  expect(new URL(secrets['counterfoil-database'].DATABASE_URL).password).toBe(env.POSTGRES_PASSWORD);
  await stage.runPostgres(env);
  // All at once, as a cluster would. Three of them race to migrate the empty database.
  await Promise.all([named('StatefulSet', 'redis'), ...ofKind(objects, 'Deployment')].map(start));
  await vendor.until(async () => vendor.stderr.includes('the shop at'));
  const adminToken = secrets['counterfoil-admin'].COUNTERFOIL_ADMIN_TOKEN;
  Object.assign(gateway, { url: stage.urlOf(8080), adminUrl: stage.urlOf(8081), adminToken });
});

afterAll(async () => {
  await stage?.stop();
  if (manifests) await rm(manifests, { recursive: true });
});

it('runs the same pods in production', () => {
  const templates = (all) => ofKind(all, 'Deployment').map(({ spec }) => spec.template);
  expect(templates(production)).toEqual(templates(objects));
});

it("applies the workspace with the Job's command, and a call then gets a receipt", async () => {
  expect(await stage.run(await containerOf(named('Job', 'apply'))).output()).toBe(
    `Applied workspace acme as version 1, from revision ${REVISION}: 1 tool, 1 agent.\nSealed SHOP_TOKEN.\n`,
  );
  const { key } = await gateway.createKey('support');
  const { receipt } = await eventually(async () => {
    const answer = await gateway.call(key, 'shop.getOrder', { path: { id: 'ord_1001' } });
    expect(answer).toMatchObject({ status: 200, text: expect.stringContaining('Teapot') });
    return answer.body;
  }, PATIENCE_MS);
  await eventually(async () => {
    const { body } = await gateway.admin('GET', `/receipts/${receipt.id}`);
    expect(body).toMatchObject({ outcome: 'succeeded', snapshotVersion: 1 });
    expect((await gateway.admin('GET', '/versions/1')).body).toMatchObject({ revision: REVISION });
  }, PATIENCE_MS);
});

it("has, in the Redis that KEDA is given, each trigger's stream with the scaled service as its group", async () => {
  const [{ spec: authentication }] = ofKind(production, 'TriggerAuthentication');
  const { address, password } = Object.fromEntries(
    authentication.secretTargetRef.map(({ parameter, name, key }) => [parameter, secrets[name][key]]),
  );
  const [host, port] = stage.map(address).split(':');
  const triggers = ofKind(production, 'ScaledObject').flatMap(({ spec }) =>
    spec.triggers.map(({ metadata }) => [spec.scaleTargetRef.name, metadata]),
  );
  expect(new Set(triggers.map(([service]) => service))).toEqual(
    new Set(['policy', 'dispatch', 'receipts', 'meter']),
  );
  for (const [service, { stream, consumerGroup = service }] of triggers) {
    expect(consumerGroup).toBe(service);
    const command = ['redis-cli', '-h', host, '-p', port, 'xinfo', 'groups', stream];
    await eventually(async () => {
      expect(await new Program(command, { env: { REDISCLI_AUTH: password } }).output()).toContain(
        `name\n${service}\n`,
      );
    }, PATIENCE_MS);
  }
});

it('serves metrics wherever a ServiceMonitor looks', async () => {
  const scraped = [];
  for (const { spec } of ofKind(production, 'ServiceMonitor')) {
    const service = ofKind(objects, 'Service').find(({ metadata }) =>
      selects(spec.selector, metadata.labels ?? {}),
    );
    const [{ port, path }] = spec.endpoints;
    const url = stage.urlOf(
      behind(
        service,
        service.spec.ports.find(({ name }) => name === port),
      ),
    );
    expect(await (await fetch(url + path)).text()).toContain('# TYPE counterfoil_');
    scraped.push(service.metadata.name);
  }
  expect(scraped.sort()).toEqual([...SERVICES].sort());
});

it('stops each service cleanly, with a drain that fits its grace period, having written nothing outside its mounts', async () => {
  for (const name of SERVICES) {
    const { terminationGracePeriodSeconds } = named('Deployment', name).spec.template.spec;
    const { container, program } = pods[name];
    const stopMs =
      Number(container.env.COUNTERFOIL_STOP_DELAY_MS) + Number(container.env.COUNTERFOIL_DRAIN_MS);
    expect(stopMs / 1000 + 15).toBeLessThanOrEqual(terminationGracePeriodSeconds);
    void program.stop('SIGTERM');
  }
  await Promise.all(SERVICES.map((name) => pods[name].program.output()));
  expect(await stage.rootFiles()).toEqual(rootFiles);
});
