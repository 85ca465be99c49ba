import type { JsonSchema } from './json-schema.js';

export const CASE_GRANTS = ['read', 'write', 'claim', 'admin'] as const;
export type CaseGrant = (typeof CASE_GRANTS)[number];

/** What each intent gives a worker, and what its routes ask of anyone. */
export const GRANT_OF_INTENT = {
  'read-context': 'read',
  'read-event-log': 'read',
  'read-plan-items': 'read',
  'write-context': 'write',
  'signal-case': 'write',
  'spawn-sub-case': 'write',
  'claim-work-item': 'claim',
  admin: 'admin',
} as const satisfies Record<string, CaseGrant>;
export type CaseIntent = keyof typeof GRANT_OF_INTENT;
export const CASE_INTENTS = Object.keys(GRANT_OF_INTENT) as CaseIntent[];

export const SCOPE_TYPES = ['string', 'integer', 'number', 'boolean'] as const;
export type ScopeType = (typeof SCOPE_TYPES)[number];

/** A file's name with no folder, so that a definition can reach nothing but what the operator installed. */
export const MODULE_NAME = /^[\w-]{1,64}(\.m?js)?$/;
export const SIGNAL_NAME = /^[\w.-]{1,64}$/;

/** Without `serviceAccount`, each dispatch has an identity of its own. */
export interface ExternalWorker {
  url: string;
  allowPrivate: boolean;
  serviceAccount?: string;
}

export interface Binding {
  name: string;
  capability: string;
  worker: ExternalWorker | { module: string };
  /** None for a module. */
  intents: CaseIntent[];
  /** From each dispatch. */
  deadlineMs: number;
  start: 'case' | 'request' | { signal: string };
  inputSchema?: JsonSchema;
  outputSchema?: JsonSchema;
  tools: string[];
  models: string[];
  budgetMicroUsd?: number;
}

/** One of `cases/*.yaml`, compiled. */
export interface CaseDefinition {
  name: string;
  /** The groups that hold each grant on every case of this definition. */
  authorization: Partial<Record<CaseGrant, string[]>>;
  /** The members that a case's scope must have. */
  scope?: Record<string, ScopeType>;
  bindings: Binding[];
}
