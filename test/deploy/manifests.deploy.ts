import { readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, runCli, writeFiles } from '#libs/testkit';
import { ApiServer } from './api-server.js';
import { OUTSIDE_KINDS } from './outside-kinds.js';
import { copyOfManifests, kustomize, ofKind, Program, ROOT, SECRETS_OF, selects, SERVICES } from './tools.js';

const OVERLAYS = readdirSync(join(ROOT, 'k8s/overlays'));
const EVERYTHING = 'every-component';

const built = {};
let manifests;

const workloadsOf = (objects) => ofKind(objects, 'Deployment', 'StatefulSet', 'Job');

beforeAll(async () => {
  manifests = await copyOfManifests();
  const components = readdirSync(join(manifests, 'components')).map((name) => `../../components/${name}`);
  await writeFiles(join(manifests, 'overlays', EVERYTHING), {
    'kustomization.yaml': JSON.stringify({ namespace: 'counterfoil', resources: ['../../base'], components }),
  });
  for (const name of [...OVERLAYS, EVERYTHING])
    built[name] = await kustomize(join(manifests, 'overlays', name));
});

afterAll(() => manifests && rm(manifests, { recursive: true }));

describe('a real API server', () => {
  const server = new ApiServer();
  const dryRun = (objects) =>
    server.kubectl(['apply', '--dry-run=server', '--validate=strict', '--warnings-as-errors'], objects);
  const podOf = ({ metadata: { name, namespace }, spec: { template, volumeClaimTemplates = [] } }) => {
    const claims = volumeClaimTemplates.map(({ metadata: { name } }) => ({
      name,
      persistentVolumeClaim: { claimName: name },
    }));
    const spec = { ...template.spec, volumes: [...(template.spec.volumes ?? []), ...claims] };
    return { apiVersion: 'v1', kind: 'Pod', metadata: { ...template.metadata, name, namespace }, spec };
  };
  const refusalOf = async (object, edit) => {
    const copy = JSON.parse(JSON.stringify(object));
    edit(copy.spec);
    const { code, stderr } = await dryRun([copy]).ended;
    expect(code).toBe(1);
    return stderr;
  };

  beforeAll(async () => {
    await server.start();
    // A pod is judged by the labels of its namespace, and needs its account. No controller is there to make the default one.
    const account = {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'default', namespace: 'counterfoil' },
    };
    await server
      .kubectl(['apply'], [...OUTSIDE_KINDS, ...ofKind(built.dev, 'Namespace', 'ServiceAccount'), account])
      .output();
    // The server's caches take a moment to hear of these.
    const kinds = ['ScaledObject', 'TriggerAuthentication', 'ServiceMonitor', 'PrometheusRule'].map(
      (kind) => ofKind(built.production, kind)[0],
    );
    await eventually(
      () => dryRun([...kinds, ...workloadsOf([...built.dev, ...built.workspace]).map(podOf)]).output(),
      120_000,
    );
  });

  afterAll(() => server.stop());

  it.each([...OVERLAYS, EVERYTHING])(
    'accepts %s, and its pods under restricted Pod Security',
    async (name) => {
      const objects = [...built[name], ...workloadsOf(built[name]).map(podOf)];
      expect((await dryRun(objects).output()).match(/\(server dry run\)/g)).toHaveLength(objects.length);
    },
  );

  it('refuses a privileged pod, and one that only the baseline level allows', async () => {
    const pod = podOf(ofKind(built.dev, 'Deployment')[0]);
    const forbidden = /forbidden: violates PodSecurity "restricted:latest"/;
    expect(
      await refusalOf(pod, (spec) => (spec.containers[0].securityContext = { privileged: true })),
    ).toMatch(forbidden);
    expect(await refusalOf(pod, (spec) => delete spec.securityContext.seccompProfile)).toMatch(forbidden);
  });

  it.each(['Deployment', 'ScaledObject', 'ServiceMonitor', 'PrometheusRule'])(
    'refuses a %s with an unknown field',
    async (kind) => {
      expect(await refusalOf(ofKind(built.production, kind)[0], (spec) => (spec.replica = 1))).toMatch(
        /unknown field "(spec\.)?replica"/,
      );
    },
  );

  it('takes the generated Secrets once, and keeps them when they are generated anew', async () => {
    const create = async (name) => {
      const folder = join(server.folder, name);
      await runCli(['secrets', 'generate', folder, '--for', 'kubernetes', '--with-stores']);
      return server.kubectl(['create', '-n', 'counterfoil', '--validate=strict', '-f', folder]).ended;
    };
    expect((await create('first')).stdout.match(/ created/g)).toHaveLength(6);
    expect((await create('second')).stderr.match(/AlreadyExists/g)).toHaveLength(6);
  });
});

describe('secrets', () => {
  const secretsOf = (objects, name) => {
    const { spec } = ofKind(objects, 'Deployment').find(({ metadata }) => metadata.name === name).spec
      .template;
    expect(JSON.stringify(spec)).not.toMatch(/"secretRef"|"secretName"/);
    return spec.containers[0].env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef.key ?? []).sort();
  };

  it.each(SERVICES)('gives %s its own and no others', (name) => {
    expect(secretsOf(built.production, name)).toEqual(SECRETS_OF[name]);
  });

  it('gives a KMS key to control and dispatch in place of the age pair', () => {
    const vaultKeys = SERVICES.flatMap((name) =>
      secretsOf(built[EVERYTHING], name).flatMap((key) => (key.includes('VAULT') ? `${name} ${key}` : [])),
    );
    expect(vaultKeys).toEqual(['dispatch COUNTERFOIL_VAULT_KMS_KEY', 'control COUNTERFOIL_VAULT_KMS_KEY']);
  });
});

it('turns every trigger to a Cluster, and gives certificates for Redis to KEDA and each service', () => {
  const objects = built[EVERYTHING];
  const types = ofKind(objects, 'ScaledObject').flatMap(({ spec }) => spec.triggers.map(({ type }) => type));
  expect([...new Set(types)]).toEqual(['redis-cluster-streams']);
  const [{ spec }] = ofKind(objects, 'TriggerAuthentication');
  expect(spec.secretTargetRef.map(({ parameter }) => parameter).join(' ')).toBe(
    'addresses password tls ca cert key',
  );
  for (const { spec } of ofKind(objects, 'Deployment')) {
    const names = spec.template.spec.containers[0].env.map(({ name }) => name);
    expect(names).toEqual(
      expect.arrayContaining(['CA', 'CERT', 'KEY'].map((each) => `COUNTERFOIL_REDIS_${each}`)),
    );
  }
});

describe('network policies, as read here', () => {
  const rulesOf = (objects, workload, direction) =>
    ofKind(objects, 'NetworkPolicy')
      .filter(({ spec }) => selects(spec.podSelector, workload.spec.template.metadata.labels))
      .flatMap(({ spec }) => spec[direction] ?? []);

  it('deny by default, and let through only what the services dial', () => {
    const objects = [...built.dev, ...built.workspace];
    expect(ofKind(objects, 'NetworkPolicy').map(({ spec }) => spec)).toContainEqual({
      podSelector: {},
      policyTypes: ['Ingress', 'Egress'],
    });
    const allows = (rules, side, peer, port) =>
      rules.some(
        (rule) =>
          rule[side].some(
            ({ podSelector }) => podSelector && selects(podSelector, peer.spec.template.metadata.labels),
          ) && rule.ports.some((each) => each.port === port),
      );
    const flows = workloadsOf(objects).flatMap((from) =>
      workloadsOf(objects).flatMap((to) => {
        const port = to.spec.template.spec.containers[0].ports?.[0].containerPort;
        const isOpen =
          allows(rulesOf(objects, from, 'egress'), 'to', to, port) &&
          allows(rulesOf(objects, to, 'ingress'), 'from', from, port);
        return isOpen ? `${from.metadata.name} > ${to.metadata.name}` : [];
      }),
    );
    const needed = [
      ...['edge > control', 'edge > dispatch', 'apply > control'],
      ...SERVICES.map((name) => `${name} > redis`),
      ...['receipts', 'meter', 'control'].map((name) => `${name} > postgres`),
    ];
    expect(flows.sort()).toEqual(needed.sort());
  });

  it.each(SERVICES)('let Prometheus reach %s, and let it reach a collector', (name) => {
    const workload = workloadsOf(built.production).find(({ metadata }) => metadata.name === name);
    const portsFor = (label, direction, side) =>
      rulesOf(built.production, workload, direction)
        .filter((rule) =>
          rule[side].some(
            ({ namespaceSelector }) => namespaceSelector && selects(namespaceSelector, { [label]: 'true' }),
          ),
        )
        .flatMap(({ ports }) => ports.map(({ port }) => port));
    const [served] = workload.spec.template.spec.containers[0].ports;
    expect(portsFor('counterfoil/monitoring', 'ingress', 'from')).toEqual([served.name]);
    expect(portsFor('counterfoil/tracing', 'egress', 'to')).toEqual([4318]);
  });

  it.each([
    ['dev', ['dispatch']],
    ['production', ['dispatch']],
    [EVERYTHING, ['control', 'dispatch', 'edge', 'receipts']],
  ])('let, in %s, only %j reach the internet', (name, expected) => {
    const isPublic = ({ ipBlock }) => ipBlock && !/^(10|172\.16|192\.168)\./.test(ipBlock.cidr);
    const reaching = workloadsOf(built[name]).filter((workload) =>
      rulesOf(built[name], workload, 'egress').some(({ to }) => !to || to.some(isPublic)),
    );
    expect(reaching.map(({ metadata }) => metadata.name).sort()).toEqual(expected);
  });
});

it('has a release workflow that actionlint passes', async () => {
  // Without the linters that it would borrow from the machine, so that the result is the same everywhere.
  const command = ['actionlint', '-shellcheck=', '-pyflakes=', '.github/workflows/release.yml'];
  expect(await new Program(command).output()).toBe('');
});
