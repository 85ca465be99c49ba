import { z } from 'zod';
import { Name } from '#libs/contracts';
import { FormatVersion, named, section } from './parts.js';

export const PolicyCase = section({
  name: z.string().min(1).max(200),
  agent: Name,
  case: section({ definition: Name, binding: Name, scope: named(z.string(), z.unknown()) })
    .optional()
    .describe('The call is then that of the binding\'s worker, on a case that "agent" opened.'),
  tool: z.string().min(1).describe('An identity such as shop.getOrder, or a listed name.'),
  arguments: named(z.string(), z.unknown()).describe('As an agent sends them: path, query, header and body.'),
  expect: z.enum(['allow', 'hold', 'deny', 'hidden', 'invalid']),
  policies: z.array(z.string()).optional().describe('The ids of all the deciding policies, in any order.'),
});

export const PolicyTestFile = section({ version: FormatVersion, cases: z.array(PolicyCase).min(1) });
