import { z } from 'zod';

/** How far an upstream says that it has got with a call. It is passed on, and is no part of the receipt. */
export const Progress = z.object({
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
});
export type Progress = z.infer<typeof Progress>;

/** On a reply stream. `ordinal` rises within a call, so that an entry which is read twice is passed on once. */
export const ProgressMessage = z.looseObject({ v: z.literal(1), ordinal: z.int(), progress: Progress });
export type ProgressMessage = z.infer<typeof ProgressMessage>;

/** How a caller keeps in touch with its call until the reply. */
export interface Following {
  cancelled?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}
