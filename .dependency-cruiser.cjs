/** The libraries that each library may import, besides `contracts`. Any other edge fails the build. */
const MAY_IMPORT = {
  admin: [
    'async',
    'audit',
    'auth',
    'ledger',
    'lock',
    'notices',
    'route',
    'sql',
    'store',
    'tracing',
    'vault',
    'workspace',
  ],
  admission: ['arguments', 'authz', 'budget', 'cel', 'effects', 'json', 'openapi', 'route', 'tracing'],
  arguments: ['json'],
  async: [],
  audit: ['evidence', 'ledger'],
  auth: ['async', 'dial'],
  authz: ['cel', 'json', 'route'],
  brokers: ['cel', 'egress', 'json'],
  bridge: ['async', 'auth', 'json', 'mcp'],
  budget: ['route'],
  cases: ['arguments', 'auth', 'cel', 'json'],
  casework: ['arguments', 'async', 'cases', 'json', 'route', 'sql', 'store', 'vault', 'webhooks'],
  cel: ['json'],
  clients: [],
  connectors: ['openapi'],
  contracts: [],
  credentials: ['async', 'egress', 'vault'],
  dial: [],
  discover: ['admission', 'authz', 'evidence', 'inquiry', 'json', 'route'],
  doctor: ['async', 'overview', 'redis', 'route', 'sql', 'store', 'streams'],
  effects: ['cel', 'evidence', 'json'],
  egress: ['async', 'dial', 'flow', 'json', 'vault'],
  evidence: [],
  execution: [
    'arguments',
    'async',
    'brokers',
    'credentials',
    'egress',
    'federation',
    'json',
    'lock',
    'mcp-client',
    'notices',
    'openapi',
    'responses',
    'route',
    'tracing',
    'trusted-worker',
    'trusted-worker-sdk',
    'vault',
    'webhooks',
  ],
  federation: ['brokers', 'json', 'lock', 'mcp-client'],
  flow: [],
  inquiry: ['async', 'authz', 'json', 'openapi'],
  intake: ['async', 'auth', 'authz', 'flow', 'json', 'llm', 'route', 'tracing'],
  jobs: ['async', 'redis', 'tracing'],
  json: [],
  ledger: [],
  llm: ['json'],
  lock: ['json'],
  mcp: ['async', 'json'],
  'mcp-client': ['async', 'egress', 'json', 'mcp'],
  metering: ['async'],
  'model-admission': ['authz', 'budget', 'llm', 'route', 'tracing'],
  'model-execution': ['async', 'credentials', 'egress', 'flow', 'llm', 'route', 'tracing', 'vault'],
  notices: ['cel', 'webhooks'],
  openapi: ['json'],
  overview: ['admin', 'evidence', 'json', 'rehearsal', 'route', 'sql', 'store'],
  recording: ['async', 'effects', 'evidence', 'json', 'route', 'ledger', 'sql', 'tracing'],
  redis: ['async'],
  rehearsal: ['admission', 'arguments', 'authz', 'json', 'route'],
  responses: ['json'],
  route: ['cel'],
  runtime: ['async', 'redis', 'store', 'streams', 'tracing'],
  sessions: ['admin', 'auth', 'sql'],
  sql: ['async', 'evidence', 'ledger'],
  store: ['async', 'redis', 'streams'],
  streams: ['async', 'redis', 'tracing'],
  testkit: ['vault', 'redis'],
  tracing: ['async'],
  'trusted-worker': ['arguments', 'async', 'json', 'openapi', 'trusted-worker-sdk'],
  'trusted-worker-sdk': ['json'],
  vault: [],
  webhooks: ['json'],
  workspace: [
    'admission',
    'arguments',
    'authz',
    'cel',
    'effects',
    'evidence',
    'json',
    'llm',
    'lock',
    'openapi',
    'route',
    'trusted-worker',
  ],
};

const TEST = '\\.test\\.ts$';
const NOT_SHIPPED = [TEST, '^(bench|test|libs/testkit)/'];
const UNWRAP = '^libs/vault/src/unwrap/';

const anyOf = (names) => `(${names.join('|')})`;
const packages = (...names) => `(^|/)node_modules/${anyOf(names)}/`;
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

const libraryEdges = [
  ...Object.entries(MAY_IMPORT).map(([name, others]) =>
    forbid(
      `edges-of-${name}`,
      { path: `^libs/${name}/`, pathNot: TEST },
      { path: '^libs/', pathNot: `^libs/${anyOf([name, 'contracts', ...others])}/` },
    ),
  ),
  forbid(
    'library-is-listed',
    { path: '^(libs|services|cli)/' },
    { path: '^libs/', pathNot: `^libs/${anyOf(Object.keys(MAY_IMPORT))}/` },
  ),
];

const shape = [
  // The launcher imports the build, which these checks do without.
  forbid('resolvable', { pathNot: '^cli/bin\\.js$' }, { couldNotResolve: true }),
  forbid('no-cycles', {}, { circular: true }),
  forbid(
    'enter-by-index',
    { path: '^((?:libs|services)/[^/]+|cli|bench)/' },
    {
      path: '^(libs|services)/',
      pathNot: ['^$1/', '^(libs|services)/[^/]+/src/index\\.ts$', `${UNWRAP}index\\.ts$`],
    },
  ),
  forbid('libraries-stand-alone', { path: '^libs/', pathNot: TEST }, { path: '^(services|cli|bench)/' }),
  forbid('services-apart', { path: '^(services/[^/]+)/' }, { path: '^(services|cli)/', pathNot: '^$1/' }),
];

const powers = [
  // The command line is left out: it starts every service, dispatch among them.
  forbid(
    'only-dispatch-unwraps',
    {
      path: '^(libs|services)/',
      pathNot: [
        TEST,
        UNWRAP,
        '^services/dispatch/',
        '^libs/(brokers|credentials|egress|execution|federation|mcp-client|model-execution)/',
      ],
    },
    { path: UNWRAP, reachable: true },
  ),
  forbid(
    'cli-does-not-unwrap',
    { path: '^cli/', pathNot: TEST },
    { path: [UNWRAP, '^libs/(credentials|(model-)?execution)/'] },
  ),
  forbid(
    'no-sql-on-the-call-path',
    { path: '^services/(edge|policy|dispatch)/', pathNot: TEST },
    { path: ['^libs/sql/', packages('kysely', 'pg', 'better-sqlite3')], reachable: true },
  ),
  // Search suggests. It must have no part in what is allowed or sent.
  forbid(
    'search-does-not-decide',
    { path: '^services/(policy|dispatch)/', pathNot: TEST },
    { path: '^libs/discover/', reachable: true },
  ),
  forbid(
    'mcp-does-not-decide',
    { path: '^libs/mcp/', pathNot: TEST },
    { path: '^libs/authz/', reachable: true },
  ),
  // With the libraries that they may import, so that I/O cannot come in by way of those.
  forbid(
    'authz-and-route-do-no-io',
    { path: `^libs/${anyOf(['authz', 'route', 'contracts', ...MAY_IMPORT.authz])}/`, pathNot: TEST },
    {
      pathNot: [
        '^libs/',
        '^(node:)?(assert|assert/strict|crypto|querystring|util)$',
        packages('@bufbuild', '@cedar-policy', 'lossless-json', 'lru-cache', 'zod'),
      ],
    },
  ),
];

const outsidePackages = [
  forbid(
    'nest-stays-outside',
    { pathNot: '^(services|libs/(runtime|streams))/' },
    { path: packages('@nestjs') },
  ),
  // One file holds the SDK, and is loaded only where tracing is on.
  forbid(
    'one-tracing-sdk',
    { pathNot: '^libs/tracing/src/otlp\\.ts$' },
    { path: packages('@opentelemetry') },
  ),
  forbid('tracing-sdk-is-lazy', {}, { path: '^libs/tracing/src/otlp\\.ts$', dynamic: false }),
  forbid('one-redis-client', { pathNot: '^libs/redis/' }, { path: packages('ioredis') }),
  forbid('test-code-is-not-shipped', { pathNot: NOT_SHIPPED }, { path: NOT_SHIPPED }),
  forbid(
    'dev-dependencies-are-not-shipped',
    { pathNot: NOT_SHIPPED },
    { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['npm'] },
  ),
  forbid('packages-are-declared', {}, { dependencyTypes: ['npm-no-pkg', 'npm-unknown'] }),
];

module.exports = {
  forbidden: [...libraryEdges, ...shape, ...powers, ...outsidePackages],
  options: {
    doNotFollow: { path: 'node_modules' },
    // Type-only imports count.
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['counterfoil-source', 'node', 'import', 'require', 'default'],
    },
  },
};
