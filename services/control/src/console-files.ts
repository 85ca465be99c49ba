import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { CONSOLE_PATH, Refusal } from '#libs/contracts';

const BUILT = join(createRequire(import.meta.url).resolve('#package'), '../dist/console');
const PAGES = `${CONSOLE_PATH}/*`;
// Neither a workspace's name nor a page's has a dot.
const FILE = /^(assets\/)?[\w-]+(\.[\w-]+)+$/;

/** An asset's name has the hash of its content. */
const FOR_GOOD = { cacheControl: true, immutable: true, maxAge: '1y' };

const OWN_ONLY = ['script', 'style', 'img', 'font', 'connect', 'manifest'].map(
  (kind) => `${kind}-src 'self'`,
);

/** On every answer of control, so that no answer of the API can be made to act as a page either. */
export const BROWSER_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...OWN_ONLY,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'permissions-policy': 'camera=(), geolocation=(), microphone=(), payment=(), usb=()',
  // A browser heeds it only over HTTPS.
  'strict-transport-security': 'max-age=31536000',
};

export function isConsoleFile(route: string | undefined): boolean {
  return route === '/' || route === CONSOLE_PATH || route === PAGES;
}

/** Serves the built console. Any path that is not a file's is a page, which the console routes itself. */
export function serveConsole(fastify: FastifyInstance, root = BUILT): void {
  void fastify.register(fastifyStatic, {
    root,
    serve: false,
    cacheControl: false,
    acceptRanges: false,
    // A package's files all have one date, so neither would tell two releases' index.html apart.
    etag: false,
    lastModified: false,
  });
  for (const path of ['/', CONSOLE_PATH]) fastify.get(path, (_, reply) => reply.redirect(`${CONSOLE_PATH}/`));
  fastify.get<{ Params: { '*': string } }>(PAGES, (request, reply) => {
    const path = request.params['*'];
    if (FILE.test(path)) return reply.sendFile(path, path.startsWith('assets/') ? FOR_GOOD : {});
    if (existsSync(join(root, 'index.html'))) return reply.sendFile('index.html');
    throw new Refusal('not_found', 'The console is not built. Run "npm run build".');
  });
}
