import { formatProblem } from '#libs/contracts';
import { buildRequest } from '#libs/openapi';
import { loginsOf, secretNamesOf } from '#libs/route';
import { compileWorkspace } from './index.js';

const SPEC = JSON.stringify({
  openapi: '3.1.0',
  info: { title: 'Shop', version: '1' },
  paths: { '/': { get: { operationId: 'list', responses: { 200: { description: 'ok' } } } } },
});
const CLIENT = 'scheme: oauth2, token_url: "https://id.example/token/?p=1", client_id: app';
const LOGIN = `${CLIENT}, authorization_url: https://id.example/auth`;

function compile(...auths) {
  const connections = auths.map(
    (auth, index) =>
      `  c${index}: { target: open_api, base_url: https://shop.example, spec: shop.json, auth: { ${auth} } }\n`,
  );
  const { workspace, problems, warnings } = compileWorkspace({
    'shop.json': SPEC,
    'policies/all.cedar': 'permit (principal, action, resource);',
    'workspace.yaml': `version: 1\nworkspace: acme\nconnections:\n${connections.join('')}agents:
  ci-bot: { tools: ["c0.*"] }\n  idle: {}\n`,
  });
  return {
    workspace,
    auth: workspace?.connections[0].auth,
    told: [...problems, ...warnings].map(formatProblem),
  };
}

it('takes client credentials by default, and a login where there is an authorization_url', () => {
  expect(compile(`${CLIENT}, secret: S, scopes: [read]`).auth).toEqual({
    scheme: 'oauth2',
    tokenUrl: 'https://id.example/token/?p=1',
    clientId: 'app',
    secret: 'S',
    clientAuth: 'basic',
    scopes: ['read'],
    params: {},
    perAgent: false,
  });
  expect(loginsOf(compile(LOGIN).workspace)).toEqual([{ connection: 'c0' }]);
});

it('asks for a secret or a login of each agent that could call', () => {
  const { workspace } = compile(`${LOGIN}, secret: "S_{agent}"`, 'scheme: bearer, secret: S_ADMIN');
  expect(secretNamesOf(workspace)).toEqual(['S_ci-bot', 'S_ADMIN']);
  expect(loginsOf(workspace)).toEqual([{ connection: 'c0', agent: 'ci-bot' }]);
});

it.each([
  [/auth.secret: is missing/, CLIENT],
  [/authorization_url: is missing/, `${CLIENT}, grant: authorization_code`],
  [/redirect_uri: is only for/, `${CLIENT}, secret: S, redirect_uri: http://localhost:1/`],
  [/sets "state" itself/, `${LOGIN}, params: { state: a }`],
  [/list each by itself/, `${LOGIN}, scopes: ["read write"]`],
  [/cannot share tokens/, `${LOGIN}, secret: "S_{agent}", per_agent: false`],
  [/token_url: .*unencrypted/, LOGIN.replace('https', 'http')],
  [/token_url: .*allow_private/, LOGIN.replace('id.example', '127.0.0.1')],
  [/authorization_url: expected an http/, `${CLIENT}, authorization_url: "file:///a"`],
  [/region: is missing/, 'scheme: aws_sigv4, secret: S, service: s3'],
  [
    /each agent has its own/,
    'scheme: aws_sigv4, secret: "S_{agent}", service: s3, region: r, access_key_id: A',
  ],
  [/SHOP_\{agent\} for one for each agent/, 'scheme: bearer, secret: "S_{user}"'],
  [/put a name with \{agent\} in quotes/, 'scheme: bearer, secret: S_{agent}'],
  [/same secret as S_admin/, 'scheme: bearer, secret: "S_{agent}"', 'scheme: bearer, secret: S_admin'],
  [
    /same secret as S_x_\{agent\}/,
    'scheme: bearer, secret: "S_{agent}"',
    'scheme: bearer, secret: "S_x_{agent}"',
  ],
])('%s', (cause, ...auths) => {
  expect(compile(...auths).told).toContainEqual(expect.stringMatching(cause));
});

it('lets only the key of an S3 path hold a slash', () => {
  const parameters = ['Bucket', 'Key'].map((name) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const { workspace } = compileWorkspace({
    's3.json': JSON.stringify({
      ...JSON.parse(SPEC),
      paths: { '/{Bucket}/{Key}': { delete: { operationId: 'remove', parameters } } },
    }),
    'workspace.yaml': `version: 1\nworkspace: acme\nconnections:\n  files:
    { target: open_api, base_url: "https://s3.example", spec: s3.json, auth: { scheme: aws_sigv4, secret: S, region: eu-west-1, service: s3 } }\n`,
  });
  const targetOf = (Bucket, Key) =>
    buildRequest(workspace.tools[0].operation, { path: { Bucket, Key } }).target;
  expect(targetOf('docs', 'a/b')).toBe('/docs/a%2Fb');
  expect(() => targetOf('payroll/a', 'b')).toThrow('must not hold "/"');
});
