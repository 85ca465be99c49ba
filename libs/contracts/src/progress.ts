import { z } from 'zod';

/** How far an upstream says that it has got with a call. It is passed on, and never stored. */
export const Progress = z.object({
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
});
export type Progress = z.infer<typeof Progress>;
