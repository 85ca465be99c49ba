import type { Trust } from '#libs/contracts';
import { LIVE_MS } from '../api/index.js';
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

const SETTLED_EVERY_MS = 15_000;

/** How often to read a receipt that is shown. A webhook may contradict it long after it has settled. */
export function everyMsOf(receipt: Judged | undefined): number {
  const isSettled = receipt && receipt.outcome !== 'unknown' && receipt.verification !== 'pending';
  return isSettled ? SETTLED_EVERY_MS : LIVE_MS;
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
