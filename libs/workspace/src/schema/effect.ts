import { z } from 'zod';
import { duration } from '#libs/contracts';
import { Expression, section } from './parts.js';

const conditions = {
  verified_when: Expression.optional().describe('CEL that is true once the effect is seen to have happened.'),
  contradicted_when: Expression.optional().describe('CEL that is true once it is seen not to have.'),
};

const reading = {
  tool: z.string().min(1).describe('The name of a read tool of this connection.'),
  args: Expression.optional().describe("CEL that gives that tool's arguments."),
};

export const EffectSection = section({
  ...conditions,
  attested_when: Expression.optional().describe(
    'On a federated connection: CEL that is true once the read-back shows the effect. By default, any success. It verifies nothing.',
  ),
  readback: section(reading).optional().describe('Read after a success, until a condition holds.'),
  lookup: section({
    ...reading,
    found_when: Expression.describe('CEL over args, receipt and lookup that is true if the effect happened.'),
  })
    .optional()
    .describe('Read after an unknown outcome, to find the effect.'),
  webhook: section({
    match: z
      .array(section({ call: Expression, event: Expression }))
      .min(1)
      .max(8)
      .describe('An event is about a call if both sides of any pair give the same value.'),
    ...conditions,
    window: duration('1s', '30d')
      .optional()
      .describe('How long after the call an event counts. 7d by default.'),
  })
    .optional()
    .describe("Judges the vendor's signed events."),
  deadline: duration('1s', '7d').optional().describe('How long a receipt may stay pending. 10m by default.'),
});
export type EffectSection = z.infer<typeof EffectSection>;
