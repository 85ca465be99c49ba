import { z } from 'zod';
import { KeyView, Name } from '#libs/contracts';

const paging = {
  q: z.string().max(200).default(''),
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
};

export const ToolsQuery = z.strictObject({
  ...paging,
  connection: Name.optional(),
  access: z.enum(['read', 'write', 'destructive']).optional(),
});
export const AgentsQuery = z.strictObject(paging);
/** With no `limit`, every key is listed. */
export const KeysQuery = z.object({
  ...paging,
  limit: paging.limit.unwrap().optional(),
  agent: Name.optional(),
  state: KeyView.shape.state.optional(),
  order: z.enum(['oldest', 'newest']).default('oldest'),
});
export const SpendQuery = z.strictObject({
  month: z
    .string()
    .regex(/^\d{4}-(0[1-9]|1[0-2])$/, 'must be a month such as 2027-01')
    .optional(),
  agent: Name.optional(),
});
export const TryBody = z.strictObject({
  agent: Name,
  tool: z.string().min(1).max(256),
  arguments: z.record(z.string(), z.unknown()).optional(),
});

/** The page of those `items` whose text has every word of `q`, in any case. */
export function pageOf<T>(
  items: T[],
  { q, offset, limit = Infinity }: { q: string; offset: number; limit?: number },
  textOf: (item: T) => string,
): { page: T[]; total: number; nextOffset?: number } {
  const words = q.toLowerCase().match(/\S+/g) ?? [];
  const matching = items.filter((item) => {
    const text = words.length > 0 ? textOf(item).toLowerCase() : '';
    return words.every((word) => text.includes(word));
  });
  const end = offset + limit;
  const total = matching.length;
  return { page: matching.slice(offset, end), total, nextOffset: end < total ? end : undefined };
}
