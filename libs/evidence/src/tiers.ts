import { type Evidence, type EvidenceSource, type Finding, type Tier, Trust } from '#libs/contracts';

export interface Weight {
  trust: Trust;
  mayVerify: boolean;
  mayContradict: boolean;
}

/** What a source's word is worth on a connection of `tier`. `trustsWorker` is `trust: allow_connector_attested`. */
export function weightOf(tier: Tier, source: EvidenceSource, trustsWorker = false): Weight {
  if (source === 'webhook')
    return { trust: 'vendor_signed', mayVerify: tier !== 'federated', mayContradict: true };
  switch (tier) {
    case 'native':
      return { trust: 'gateway_observed', mayVerify: true, mayContradict: true };
    case 'trusted_worker':
      return { trust: 'connector_attested', mayVerify: trustsWorker, mayContradict: false };
    case 'federated':
      return {
        trust: source === 'response' ? 'untrusted' : 'broker_attested',
        mayVerify: false,
        mayContradict: false,
      };
  }
}

/** The best that a tier's own sources can give. Only a vendor's signed webhook is worth more. */
export function ceilingOf(tier: Tier): Trust {
  return weightOf(tier, 'readback').trust;
}

/** What a source said, less whatever it has no standing to say. */
export function weigh(said: Finding, { mayVerify, mayContradict }: Weight): Finding {
  return { confirms: mayVerify, contradicts: mayContradict, inconclusive: true }[said]
    ? said
    : 'inconclusive';
}

/** A third party's read-back showed the effect. No more can be learnt that way, and it verifies nothing. */
export function isAttestation({ source, trust }: Evidence): boolean {
  return source === 'readback' && trust === 'broker_attested';
}

export function rankOf(trust: Trust): number {
  return Trust.options.indexOf(trust);
}
