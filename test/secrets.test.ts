import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { databases, eventually, Gateway, LocalRedis, testLink, Vendor } from '#libs/testkit';
import { ORDER, refund } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';
import { dumpRedis, dumpSql } from './support/stores.js';

const AUTHS = {
  bearer: '{ scheme: bearer, secret: SHOP_TOKEN }',
  basic: '{ scheme: basic, username: shopkeeper, secret: SHOP_TOKEN }',
  header: '{ scheme: header, name: X-Api-Key, secret: SHOP_TOKEN }',
  query: '{ scheme: query, name: token, secret: SHOP_TOKEN }',
};

// Ways in which a vendor gives a credential back.
const ECHOES = [
  (seen, response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(seen)),
  (seen, response) =>
    response
      .writeHead(401, { 'content-type': 'text/plain', 'x-request-id': SHOP_TOKEN })
      .end(`bad token ${SHOP_TOKEN} at ${seen.url}`),
  (seen, response) => response.writeHead(307, { location: seen.url }).end(),
  (_seen, response) => response.destroy(),
];

// The start of the canary needs no escaping, so it is the same in every textual form.
const FORMS = [
  SHOP_TOKEN.slice(0, 16),
  btoa(SHOP_TOKEN).slice(0, 24),
  btoa(`shopkeeper:${SHOP_TOKEN}`).slice(16, 40),
  Buffer.from(SHOP_TOKEN).toString('hex'),
];

async function filesUnder(folder) {
  const found = (await readdir(folder, { recursive: true, withFileTypes: true })).filter((entry) =>
    entry.isFile(),
  );
  return (
    await Promise.all(found.map((entry) => readFile(join(entry.parentPath, entry.name), 'latin1')))
  ).join('\n');
}

test.each(databases)('a canary secret reaches the vendor and nowhere else, on $name', async ({ create }) => {
  const [redis, vendor, DATABASE_URL] = await Promise.all([LocalRedis.start(), Vendor.start(), create()]);
  const files = shopFiles(vendor.url);
  const connections = Object.entries(AUTHS).map(
    ([name, auth]) =>
      `  ${name}: { target: open_api, base_url: "${vendor.url}", spec: shop.json, allow_private: true, auth: ${auth} }`,
  );
  files['workspace.yaml'] = files['workspace.yaml']
    .replace('connections:', ['connections:', ...connections].join('\n'))
    .replace('["shop.*"]', '["*"]');
  files['policies/shop.cedar'] = 'permit (principal, action, resource);';
  const gateway = await Gateway.start({
    files,
    env: { SHOP_TOKEN, REDIS_URL: redis.url, DATABASE_URL, COUNTERFOIL_LOG_LEVEL: 'debug' },
  });
  const link = await testLink({ url: redis.url, prefix: gateway.prefix });
  try {
    const { key } = await gateway.createKey('support');
    const replies = [];
    for (const name of Object.keys(AUTHS)) {
      for (const [n, echo] of ECHOES.entries()) {
        vendor.respond = echo;
        const call = () =>
          gateway.call(key, `${name}.createRefund`, refund(), { 'idempotency-key': `${name}-${n}` });
        const mcp = {
          jsonrpc: '2.0',
          id: 1,
          method: 'tools/call',
          params: { name: `${name}__getOrder`, arguments: ORDER },
        };
        replies.push(
          await call(),
          await call(),
          await gateway.edge(key, 'POST', '/mcp', mcp, { accept: 'application/json, text/event-stream' }),
        );
      }
    }
    // Each dropped read is tried twice more, and the redirect that holds a query credential is followed once.
    expect(vendor.seen).toHaveLength(32 + 8 + 1);
    for (const seen of vendor.seen)
      expect(FORMS.some((form) => JSON.stringify(seen).includes(form))).toBe(true);
    for (const path of ['/secrets', '/keys', '/receipts', '/ledger/export'])
      replies.push(await gateway.admin('GET', path));
    replies.push(await gateway.edge(key, 'GET', '/metrics'));
    await eventually(() => expect(gateway.logs).toContain('"route":"/metrics"'));

    const places = {
      replies: replies.map(({ text, headers }) => text + JSON.stringify([...headers])).join('\n'),
      logs: gateway.logs,
      redis: JSON.stringify(await dumpRedis(link, gateway.prefix)),
      // The append-only file keeps every write, those trimmed from the streams too.
      'everything ever written to Redis': await filesUnder(redis.folder),
      sql: JSON.stringify(await dumpSql(DATABASE_URL)),
    };
    for (const [place, text] of Object.entries(places)) {
      // A search of the wrong or an empty place would pass too.
      expect([place, text.includes(replies[0].body.receipt.id)]).toEqual([place, true]);
      expect([place, [...FORMS, key, gateway.adminToken].filter((secret) => text.includes(secret))]).toEqual([
        place,
        [],
      ]);
    }
    const onDisk = await filesUnder(gateway.folder);
    expect([...FORMS, key].filter((secret) => onDisk.includes(secret))).toEqual([]);
  } finally {
    link.close();
    await gateway.stop();
    await Promise.all([redis.stop(), vendor.stop()]);
  }
});
