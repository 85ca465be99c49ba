import { Egress } from '#libs/egress';
import { Vendor } from '#libs/testkit';
import { Plaintext } from '#libs/vault/unwrap';
import { askForTokens } from './endpoint.js';

it.each([
  { grant: 'client_credentials' },
  { grant: 'refresh_token', token: new Plaintext('refresh-token') },
  {
    grant: 'authorization_code',
    code: 'c',
    redirectUri: 'http://127.0.0.1/callback',
    codeVerifier: 'v'.repeat(43),
  },
])('names the resource once in a request of $grant', async (asking) => {
  const [vendor, egress] = [await Vendor.start(), new Egress()];
  const auth = { tokenUrl: vendor.url, scopes: [], params: { resource: 'https://wiki.example/mcp' } };
  const client = { id: 'gateway', auth, allowPrivate: true, owner: { connection: 'wiki' } };
  await askForTokens(egress, client, asking).finally(() => Promise.all([vendor.stop(), egress.close()]));
  expect(new URLSearchParams(vendor.seen[0].body).getAll('resource')).toEqual(['https://wiki.example/mcp']);
});
