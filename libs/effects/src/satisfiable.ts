import type { Effect, EvidenceSource, Tier } from '#libs/contracts';
import { weightOf } from '#libs/evidence';
import { conditionsFor } from './judge.js';
import { reads } from './variables.js';

/** `path` leads to the mistake from the effect, in the workspace file's spelling. */
interface Flaw {
  path: string[];
  cause: string;
}

/** For each source: where its two conditions are written, and what it adds to what was known before. */
const SOURCES: Record<EvidenceSource, { verified: string[]; contradicted: string[]; shows: string[] }> = {
  response: { verified: ['verified_when'], contradicted: ['contradicted_when'], shows: ['response', 'body'] },
  readback: { verified: ['verified_when'], contradicted: ['contradicted_when'], shows: ['readback'] },
  lookup: { verified: ['lookup', 'found_when'], contradicted: [], shows: ['lookup'] },
  webhook: {
    verified: ['webhook', 'verified_when'],
    contradicted: ['webhook', 'contradicted_when'],
    shows: ['event'],
  },
};

/** The parts of an effect that could never count on a connection of `tier`, or would count without cause. */
export function unsatisfiable(effect: Effect, tier: Tier, trustsWorker = false): Flaw[] {
  const flaws: Flaw[] = [];
  let conditions = 0;
  for (const source of Object.keys(SOURCES) as EvidenceSource[]) {
    const { verified, contradicted, shows } = SOURCES[source];
    const { verifiedWhen, contradictedWhen } = conditionsFor(effect, source);
    const { mayVerify, mayContradict } = weightOf(tier, source, trustsWorker);
    const flaw = (path: string[], cause: string): void => void flaws.push({ path, cause });
    const hint = source === 'readback' && tier === 'federated' ? '; use "attested_when"' : '';
    if (verifiedWhen !== undefined && !mayVerify && tier === 'trusted_worker')
      flaw(
        verified,
        `a worker's ${source} verifies only with "trust: allow_connector_attested" on its connection`,
      );
    else if (verifiedWhen !== undefined && !mayVerify)
      flaw(verified, `a ${source} can never verify a ${tier} call${hint}`);
    else if (verifiedWhen !== undefined && !reads(verifiedWhen, ...shows))
      flaw(verified, `must read ${shows.join('.')}; a 2xx alone does not show that the effect happened`);
    if (contradictedWhen !== undefined && !mayContradict)
      flaw(contradicted, `a ${source} can never contradict a ${tier} call`);
    const attestedWhen = source === 'readback' ? effect.attestedWhen : undefined;
    if (attestedWhen !== undefined && tier !== 'federated')
      flaw(['attested_when'], 'is only for a federated connection; use "verified_when"');
    else if (attestedWhen !== undefined && !reads(attestedWhen, ...shows))
      flaw(['attested_when'], 'must read readback');
    if ((verifiedWhen ?? contradictedWhen ?? attestedWhen) !== undefined) conditions++;
    else if (source !== 'response' && effect[source])
      flaw(
        [source],
        `is not used; add a "verified_when" or "contradicted_when" that reads ${shows.join('.')}`,
      );
  }
  return conditions === 0 && flaws.length === 0
    ? [{ path: [], cause: 'checks nothing; add "verified_when"' }]
    : flaws;
}
