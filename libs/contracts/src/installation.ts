import { z } from 'zod';

export const SERVICES = ['edge', 'policy', 'dispatch', 'receipts', 'meter', 'control'] as const;
export type ServiceName = (typeof SERVICES)[number];

/** One thing that `doctor` looked at. */
export const DoctorCheck = z.object({
  /** `fail`: calls or changes are failing. `warn`: they work, and something needs a person. */
  state: z.enum(['ok', 'warn', 'fail']),
  about: z.string(),
  /** Whole sentences: what is so and, unless it is `ok`, what to do. */
  message: z.string(),
});
export type DoctorCheck = z.infer<typeof DoctorCheck>;

/** A message that was given up. What it says of its call is absent where it names none, or cannot be read. */
export const DeadLetter = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  partition: z.int(),
  stream: z.string(),
  /** Its id on that stream, which the logs of its attempts have. */
  entryId: z.string(),
  reason: z.string(),
  kind: z.string().optional(),
  workspace: z.string().optional(),
  agent: z.string().optional(),
  tool: z.string().optional(),
  receiptId: z.string().optional(),
  traceparent: z.string().optional(),
});
export type DeadLetter = z.infer<typeof DeadLetter>;

export const DeadLetterDetail = DeadLetter.extend({ message: z.string() });
export type DeadLetterDetail = z.infer<typeof DeadLetterDetail>;
