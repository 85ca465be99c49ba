import { z } from 'zod';
import { TOOL_ID_LENGTH_MAX, Trust } from '#libs/contracts';
import { section } from './parts.js';

export const Keywords = z.array(z.string().min(1).max(128)).max(32);

export const CapabilityName = z
  .string()
  .regex(/^[a-z0-9_.-]{1,64}$/, 'use 1 to 64 lower-case letters, digits, "_", "-" or "."');

export const BindingSection = section({
  tool: z.string().min(1).max(TOOL_ID_LENGTH_MAX).describe('A tool identity, such as shop.createRefund.'),
  ceiling: Trust.optional().describe('The best evidence to expect of it. By default, that of its tier.'),
});

export const CapabilitySection = section({
  description: z.string().min(1).max(1024).optional().describe('The job, as someone would ask for it.'),
  keywords: Keywords.optional().describe('More words that should find it.'),
  bindings: z.array(BindingSection).min(1).max(32).describe('The tools that do it, most preferred first.'),
});
