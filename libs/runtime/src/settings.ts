import { z } from 'zod';
import { SERVICES, type ServiceName } from '#libs/contracts';
import { redisConflictOf, type RedisSettings, redisSettings } from '#libs/redis';

export { SERVICES, type ServiceName };

export type Environment = Partial<Record<string, string>>;

export class SettingsError extends Error {}

const text = z.string({ error: 'is not set' });

/** Kinds of setting. No message repeats a value, which may be a secret. */
export const setting = {
  text,
  whole: (fallback: number, min: number, max = Number.MAX_SAFE_INTEGER) => {
    const error = `must be a whole number, ${max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`}`;
    return z.coerce.number({ error }).int(error).min(min, error).max(max, error).default(fallback);
  },
  list: text.transform((items) => items.split(',').map((item) => item.trim().toLowerCase())).optional(),
  token: text.regex(/^\S{32,}$/, 'must be at least 32 characters, with no spaces'),
  // A token may hold a comma, but never a space.
  tokens: text
    .regex(
      /^\S{32,}( +\S{32,})*$/,
      'must be at least 32 characters, with no spaces, or several such with spaces between',
    )
    .transform((tokens) => tokens.split(/ +/)),
  key32: text.regex(/^[A-Za-z0-9+/]{43}=$/, 'must be 32 bytes in base64'),
  httpUrl: text.pipe(z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })),
  databaseUrl: text.regex(/^(sqlite:.|postgres(ql)?:\/\/)/, 'must be postgres://… or sqlite:PATH'),
};

export function commonSettings(defaultPort: number) {
  return {
    ...redisSettings,
    COUNTERFOIL_PARTITIONS: setting.whole(1, 1, 256),
    COUNTERFOIL_HOST: text.default('127.0.0.1'),
    COUNTERFOIL_PORT: setting.whole(defaultPort, 0, 65_535),
    COUNTERFOIL_LOG_LEVEL: z
      .enum(['debug', 'info', 'warn', 'error', 'silent'], 'must be debug, info, warn, error or silent')
      .default('info'),
    COUNTERFOIL_LEASE_MS: setting.whole(10_000, 200, 600_000),
    COUNTERFOIL_STOP_DELAY_MS: setting.whole(0, 0, 600_000),
    COUNTERFOIL_DRAIN_MS: setting.whole(20_000, 0, 600_000),
  };
}

export type CommonSettings = z.infer<z.ZodObject<ReturnType<typeof commonSettings>>>;

/** Checks every setting at once. A variable that is set to nothing counts as unset. */
export function readSettings(service: ServiceName, shape: z.ZodRawShape, env: Environment): unknown {
  const parsed = z
    .object(shape)
    .safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (parsed.success) {
    const conflict = redisConflictOf(parsed.data as RedisSettings);
    if (conflict) throw new SettingsError(`${service} cannot start:\n  ${conflict}`);
    return parsed.data;
  }
  const faults = new Set(parsed.error.issues.map(({ path, message }) => `  ${path.join('.')} ${message}`));
  throw new SettingsError(`${service} cannot start:\n${[...faults].join('\n')}`);
}
