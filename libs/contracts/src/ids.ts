import { randomUUID } from 'node:crypto';
import { z } from 'zod';

/** Receipt, virtual key, request, dispatch attempt, change made through control, replica, approval, and personal token. */
export type IdPrefix = 'rcpt' | 'key' | 'req' | 'att' | 'chg' | 'rep' | 'apr' | 'tok';
export type Id<P extends IdPrefix> = `${P}_${string}`;

/** The time comes first, so that ids made together sit together in an index. */
export function newId<P extends IdPrefix>(prefix: P): Id<P> {
  const random = randomUUID();
  return `${prefix}_${Date.now().toString(16).padStart(12, '0')}${random.slice(0, 8)}${random.slice(24)}`;
}

export function isId<P extends IdPrefix>(prefix: P, text: string): text is Id<P> {
  return text.startsWith(`${prefix}_`) && /^[0-9a-f]{32}$/.test(text.slice(prefix.length + 1));
}

export function idSchema<P extends IdPrefix>(prefix: P): z.ZodType<Id<P>> {
  const schema = z.string().regex(new RegExp(`^${prefix}_[0-9a-f]{32}$`), `expected a ${prefix}_ id`);
  return schema as unknown as z.ZodType<Id<P>>;
}

/** Names a workspace, connection or agent. These go into Redis keys, so `:` and braces are out. */
export const Name = z
  .string()
  .regex(/^[a-z0-9_-]{1,64}$/, 'use 1 to 64 lower-case letters, digits, "_" or "-"');

/** The "-" is for an agent's name, in a secret that is per agent. */
export const SecretName = z
  .string()
  .regex(/^[A-Za-z_][A-Za-z0-9_-]{0,127}$/, 'use the name of an environment variable, such as SHOP_TOKEN');
