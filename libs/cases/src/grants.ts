import { type CaseDefinition, type CaseGrant, type CaseIntent, GRANT_OF_INTENT } from '#libs/contracts';

const IMPLIES: Record<CaseGrant, CaseGrant[]> = {
  admin: ['admin', 'write', 'read'],
  write: ['write', 'read'],
  read: ['read'],
  claim: ['claim'],
};

export function grantsOfIntents(intents: CaseIntent[]): CaseGrant[] {
  return [...new Set(intents.map((intent) => GRANT_OF_INTENT[intent]))];
}

export function grantsOfGroups({ authorization }: CaseDefinition, groups: string[]): CaseGrant[] {
  const grants = Object.keys(authorization) as CaseGrant[];
  return grants.filter((grant) => authorization[grant]?.some((group) => groups.includes(group)));
}

/** The one check, for workers, agents and people. */
export function allows(held: CaseGrant[], intent: CaseIntent): boolean {
  return held.some((grant) => IMPLIES[grant].includes(GRANT_OF_INTENT[intent]));
}
