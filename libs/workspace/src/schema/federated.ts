import { z } from 'zod';
import { duration } from '#libs/contracts';
import { OpenApiConnection } from './open-api.js';

const { custody, risk, decisions } = OpenApiConnection.shape;

/** The keys of every connection of the federated tier. */
export const federatedKeys = { custody, risk, decisions };

/** The keys of a connection whose tools come from a lock file. */
export const lockKeys = {
  drift_check: z
    .union([z.literal('off'), duration('1s', '30d')], { error: 'expected "off", or a time from 1s to 30d' })
    .optional()
    .describe('How often its tools are compared with the lock file. 1h by default.'),
};
