import { z } from 'zod';
import { section } from './parts.js';

const said = (lengthMax: number): z.ZodString => z.string().trim().min(1).max(lengthMax);

export const DecisionSection = section({
  tool: said(256).describe('An identity or a glob. On a connection, the name alone will do.'),
  by: said(256).describe('Who chose to take the risk.'),
  why: said(4096),
});

export const Decisions = z
  .array(DecisionSection)
  .max(4096)
  .nullish()
  .describe('Lets destructive tools run through a third party in prod.');
