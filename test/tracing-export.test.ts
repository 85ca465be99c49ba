import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, Gateway, scratchFolder, Vendor, writeFiles } from '#libs/testkit';
import { Collector } from './support/collector.js';
import { EFFECT_SECRETS, effectFiles } from './support/effects.js';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const traceparent = `00-${TRACE}-00f067aa0ba902b7-01`;

let collector, vendor, gateway;

async function callsWith(env) {
  gateway = await Gateway.start({ files: effectFiles(vendor.url), env: { ...EFFECT_SECRETS, ...env } });
  const { key } = await gateway.createKey('support');
  return async () => (await gateway.call(key, 'shop.listRefunds', {}, { traceparent })).status;
}

beforeEach(async () => {
  [collector, vendor] = await Promise.all([Collector.start(), Vendor.start()]);
});
afterEach(async () => {
  await gateway?.stop();
  await Promise.all([collector.server.stop(), vendor.stop()]);
});

it('sends protobuf by default, and what is left as it stops', async () => {
  collector.server.respond = (_, response) => response.end();
  const call = await callsWith({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.server.url,
    OTEL_BSP_SCHEDULE_DELAY: '3600000',
  });
  expect(await call()).toBe(200);
  expect(collector.server.seen).toEqual([]);
  await gateway.halt();
  const { seen } = collector.server;
  for (const { headers, bytes } of seen) {
    expect(headers['content-type']).toBe('application/x-protobuf');
    expect(bytes.includes(Buffer.from(TRACE, 'hex'))).toBe(true);
  }
  expect(seen.map(({ body }) => /counterfoil-([a-z]+)/.exec(body)[1])).toEqual(
    expect.arrayContaining(['edge', 'policy', 'dispatch', 'receipts']),
  );
}, 120_000);

it('answers calls and stops while the collector fails or hangs, and says so once', async () => {
  const call = await callsWith({
    ...collector.env,
    // Longer than this test may take, so a call or a stop that waited for an export would fail it.
    OTEL_EXPORTER_OTLP_TIMEOUT: '3600000',
    OTEL_BSP_EXPORT_TIMEOUT: '3600000',
  });
  const edgeSaid = (words) =>
    gateway.logs.split('\n').filter((line) => line.includes('"edge"') && line.includes(words));
  const exportsOfEdge = () =>
    collector.server.seen.filter(({ body }) => body.includes('counterfoil-edge')).length;
  const callUntilExported = async () => {
    const before = exportsOfEdge();
    expect(await call()).toBe(200);
    await eventually(() => expect(exportsOfEdge()).toBeGreaterThan(before));
  };

  collector.server.respond = (_, response) => response.writeHead(400).end();
  for (let calls = 0; calls < 3; calls++) await callUntilExported();
  collector.listen();
  await callUntilExported();
  await eventually(() =>
    expect(edgeSaid('takes spans again')).toEqual([expect.stringContaining('"spansLost":3')]),
  );
  expect(edgeSaid('does not take spans')).toHaveLength(1);

  collector.server.respond = () => undefined;
  await callUntilExported();
  for (let calls = 0; calls < 20; calls++) expect(await call()).toBe(200);
  await gateway.halt();
  expect(gateway.child.exitCode).toBe(0);
}, 120_000);

it('loads the SDK only where it has a collector that it can speak to', async () => {
  const folder = await scratchFolder();
  await writeFiles(folder, {
    'loaded.cjs': `process.on('exit', () => {
      const session = new (require('inspector').Session)();
      session.connect();
      session.on('Debugger.scriptParsed', ({ params }) =>
        require('fs').appendFileSync(__dirname + '/' + process.env.RUN, params.url + '\\n'));
      session.post('Debugger.enable');
    });`,
  });
  const loadsSdk = async (RUN, env) => {
    const call = await callsWith({ ...env, RUN, NODE_OPTIONS: `--require "${join(folder, 'loaded.cjs')}"` });
    expect(await call()).toBe(200);
    await gateway.stop();
    const loaded = (await readFile(join(folder, RUN), 'utf8')).match(/^file:.*\/dist\/.*/gm);
    const sources = await Promise.all(loaded.map((url) => readFile(new URL(url), 'utf8')));
    return sources.some((source) => source.includes('BatchSpanProcessor'));
  };
  expect(await loadsSdk('on', collector.env)).toBe(true);
  expect(await loadsSdk('off', { ...collector.env, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })).toBe(false);
  expect(gateway.logs).toContain('OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json');
  await rm(folder, { recursive: true });
}, 180_000);
