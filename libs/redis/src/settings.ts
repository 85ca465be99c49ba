import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { messageOf } from '#libs/contracts';
import { parseAddress } from './address.js';

/** How to reach Redis, and how far to trust it. */
export interface RedisAccess {
  url: string;
  prefix: string;
  /** In PEM. */
  tls?: { ca?: string; cert?: string; key?: string };
  /** How many replicas must have the fence. Unset, it is one while any is online. */
  replicas?: number;
}

const text = z.string({ error: 'is not set' });
const REPLICAS_RANGE = 'must be a whole number, from 0 to 16';

function checked(read: (value: string) => string) {
  return text.transform((value, context) => {
    try {
      return read(value);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  });
}

function pem(what: string, parse: (text: string) => unknown) {
  return checked((value) => {
    try {
      const content = value.includes('-----BEGIN') ? value : readFileSync(value, 'utf8');
      parse(content);
      return content;
    } catch (error) {
      const { syscall, code } = error as NodeJS.ErrnoException;
      const fault = syscall ? `names a file that cannot be read (${code})` : `must hold ${what} in PEM`;
      throw new Error(fault, { cause: error });
    }
  }).optional();
}

const certificate = pem('a certificate', (content) => new X509Certificate(content));

/** The variables that every service reads. No message repeats a value. */
export const redisSettings = {
  REDIS_URL: checked((url) => (parseAddress(url), url)),
  COUNTERFOIL_REDIS_PREFIX: text.regex(/^[\w-]{1,64}$/, 'must be letters, digits, "_" or "-"').default('cf'),
  COUNTERFOIL_REDIS_CA: certificate,
  COUNTERFOIL_REDIS_CERT: certificate,
  COUNTERFOIL_REDIS_KEY: pem('a private key with no passphrase', createPrivateKey),
  COUNTERFOIL_REDIS_REPLICAS: z.coerce
    .number({ error: REPLICAS_RANGE })
    .int(REPLICAS_RANGE)
    .min(0, REPLICAS_RANGE)
    .max(16, REPLICAS_RANGE)
    .optional(),
};

const RedisSettings = z.object(redisSettings);
export type RedisSettings = z.infer<typeof RedisSettings>;

/** What is wrong with settings that are each right alone. */
export function redisConflictOf(settings: RedisSettings): string | undefined {
  const { COUNTERFOIL_REDIS_CA: ca, COUNTERFOIL_REDIS_CERT: cert, COUNTERFOIL_REDIS_KEY: key } = settings;
  if ((ca ?? cert ?? key) && !parseAddress(settings.REDIS_URL).secure)
    return 'REDIS_URL must be rediss://…, as a certificate is set for it';
  if (!cert !== !key) return 'COUNTERFOIL_REDIS_CERT and COUNTERFOIL_REDIS_KEY must be set together';
  if (cert && key && !new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
    return 'COUNTERFOIL_REDIS_KEY is not the key of COUNTERFOIL_REDIS_CERT';
  return undefined;
}

export function redisAccessOf(settings: RedisSettings): RedisAccess {
  const { COUNTERFOIL_REDIS_CA: ca, COUNTERFOIL_REDIS_CERT: cert, COUNTERFOIL_REDIS_KEY: key } = settings;
  return {
    url: settings.REDIS_URL,
    prefix: settings.COUNTERFOIL_REDIS_PREFIX,
    tls: { ca, cert, key },
    replicas: settings.COUNTERFOIL_REDIS_REPLICAS,
  };
}

/** For a command that is not a service. The error names each variable that is wrong. */
export function readRedisAccess(env: Partial<Record<string, string>>): RedisAccess {
  const parsed = RedisSettings.safeParse(Object.fromEntries(Object.entries(env).filter(([, set]) => set)));
  if (!parsed.success) {
    const faults = new Set(parsed.error.issues.map(({ path, message }) => `${path.join('.')} ${message}.`));
    throw new Error([...faults].join(' '));
  }
  const conflict = redisConflictOf(parsed.data);
  if (conflict) throw new Error(`${conflict}.`);
  return redisAccessOf(parsed.data);
}
