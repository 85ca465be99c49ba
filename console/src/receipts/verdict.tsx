import type { Trust } from '#libs/contracts';
import { Badge, labelOf } from '../ui/index.js';
import { type Judged, standingOf, TRUST_MEANS } from './standing.js';

export function Verdict({ receipt }: { receipt: Judged }) {
  const { label, tone, icon, urgent } = standingOf(receipt);
  return (
    <Badge tone={tone} icon={icon} solid={urgent}>
      <span className="capital">{label}</span>
    </Badge>
  );
}

/** Whether nothing more is expected soon. A webhook may still change it. */
export function isSettled({ outcome, verification }: Judged): boolean {
  return outcome !== 'unknown' && verification !== 'pending';
}

const RANKS = Object.keys(TRUST_MEANS);

/** Its name, and its rank as rising bars. */
export function TrustMark({ trust }: { trust: Trust }) {
  return (
    <span className="trust" title={TRUST_MEANS[trust]}>
      <span aria-hidden>
        {RANKS.slice(1).map((rank, at) => (
          <i key={rank} className={at < RANKS.indexOf(trust) ? 'reached' : undefined} />
        ))}
      </span>
      {labelOf(trust)}
    </span>
  );
}
