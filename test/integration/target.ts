import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { parseEnv } from 'node:util';
import { BIN, eventually, Gateway } from '#libs/testkit';
import { Program, quietPort, ROOT } from '../deploy/tools.js';

/** A running gateway, and a `counterfoil demo-vendor` as its dispatch reaches it. */
export interface Target {
  url: string;
  adminUrl: string;
  adminToken: string;
  vendor: { shopUrl: string; providerUrl: string; SHOP_TOKEN: string; PROVIDER_KEY: string };
}

type OnStop = (cleanUp: () => unknown) => void;

const GATEWAY = ['INTEGRATION_URL', 'INTEGRATION_ADMIN_URL', 'INTEGRATION_ADMIN_TOKEN'];
const VENDOR = ['SHOP_URL', 'PROVIDER_URL', 'SHOP_TOKEN', 'PROVIDER_KEY'].map(
  (name) => `INTEGRATION_${name}`,
);

/** Goes by the environment alone, and looks for no engine or gateway that it was not told of. */
export async function openTarget(env, onStop: OnStop): Promise<Target> {
  const given = allOrNone(env, GATEWAY);
  if (!given) return env.DOCKER_HOST ? startCompose(onStop) : startSplit(onStop);
  const [url, adminUrl, adminToken] = given;
  const [shopUrl, providerUrl, SHOP_TOKEN, PROVIDER_KEY] = allOrNone(env, VENDOR) ?? [];
  const vendor = shopUrl ? { shopUrl, providerUrl, SHOP_TOKEN, PROVIDER_KEY } : await startVendor(onStop);
  return { url: url.replace(/\/$/, ''), adminUrl: adminUrl.replace(/\/$/, ''), adminToken, vendor };
}

function allOrNone(env, names: string[]): string[] | undefined {
  const missing = names.filter((name) => !env[name]);
  if (missing.length === names.length) return undefined;
  assert(missing.length === 0, `Set ${missing.join(' and ')} as well. See docs/compose.md.`);
  return names.map((name) => env[name]);
}

async function startSplit(onStop: OnStop): Promise<Target> {
  const gateway = await Gateway.start({
    files: { 'workspace.yaml': 'version: 1\nworkspace: acme\n' },
    env: { REDIS_URL: undefined },
    split: true,
  });
  onStop(() => gateway.stop());
  const { url, adminUrl, adminToken } = gateway;
  return { url, adminUrl, adminToken, vendor: await startVendor(onStop) };
}

async function startVendor(onStop: OnStop): Promise<Target['vendor']> {
  const env = { SHOP_TOKEN: randomBytes(16).toString('hex'), PROVIDER_KEY: randomBytes(16).toString('hex') };
  const program = new Program([process.execPath, BIN, 'demo-vendor', '--port=0', '--provider-port=0'], {
    env,
  });
  onStop(() => program.stop());
  const [, providerUrl, shopUrl] = await eventually(
    () => /at (\S+), and the shop at (\S+)\.$/m.exec(program.stderr) ?? assert.fail(program.stderr),
  );
  return { shopUrl, providerUrl, ...env };
}

async function startCompose(onStop: OnStop): Promise<Target> {
  const { DockerComposeEnvironment, Wait } = await import('testcontainers');
  const ports = { EDGE_PORT: String(await quietPort()), CONTROL_PORT: String(await quietPort()) };
  // It waits only for the containers that are still running, and each of those has a health check.
  const compose = await new DockerComposeEnvironment(ROOT, 'docker-compose.yml')
    .withBuild()
    .withEnvironment(ports)
    .withDefaultWaitStrategy(Wait.forHealthCheck())
    .withStartupTimeout(180_000)
    .up();
  onStop(() => compose.down({ removeVolumes: true }));
  const secretsOf = async (name) =>
    parseEnv((await compose.getContainer(`${name}-1`).exec(['cat', '/run/counterfoil/env'])).stdout);
  return {
    url: `http://127.0.0.1:${ports.EDGE_PORT}`,
    adminUrl: `http://127.0.0.1:${ports.CONTROL_PORT}`,
    ...(await insideCompose(secretsOf)),
  };
}

/** What the compose file and its generated secrets settle. */
export async function insideCompose(secretsOf): Promise<Pick<Target, 'adminToken' | 'vendor'>> {
  const { SHOP_TOKEN, PROVIDER_KEY } = await secretsOf('vendor');
  return {
    adminToken: (await secretsOf('control')).COUNTERFOIL_ADMIN_TOKEN.split(' ')[0],
    vendor: { shopUrl: 'http://vendor:9000', providerUrl: 'http://vendor:9002/v1', SHOP_TOKEN, PROVIDER_KEY },
  };
}
