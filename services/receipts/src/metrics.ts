import { Counter, Histogram } from 'prom-client';
import { Outcome, SettlementMessage, TokenUsage } from '#libs/contracts';
import { CALL_SECONDS_BUCKETS, fromZero, type ServiceContext } from '#libs/runtime';
import type { ReceiptChange } from '#libs/sql';

const FINDINGS = ['verified', 'contradicted'] as const;

/** Counts what the ledger has committed, so a message that is delivered twice counts once. */
export function ledgerObserver({ metrics }: ServiceContext): (change: ReceiptChange) => void {
  const registers = [metrics];
  const receipts = new Counter({
    name: 'counterfoil_receipts_total',
    help: 'Receipts committed.',
    labelNames: ['outcome'],
    registers,
  });
  const verifications = new Counter({
    name: 'counterfoil_verifications_total',
    help: 'Receipts that evidence has verified or contradicted.',
    labelNames: ['verification'],
    registers,
  });
  const delay = new Histogram({
    name: 'counterfoil_ledger_delay_seconds',
    help: 'Time from the end of a call to the commit of its receipt.',
    buckets: [...CALL_SECONDS_BUCKETS, 300, 1800],
    registers,
  });
  fromZero(receipts, 'outcome', Outcome.options);
  fromZero(verifications, 'verification', FINDINGS);
  return ({ entries, before, after: { verification } }) => {
    for (const entry of entries) {
      if (entry.kind !== 'outcome') continue;
      receipts.inc({ outcome: entry.outcome });
      // The end is by another machine's clock, which may be ahead.
      if (entry.endedAt) delay.observe(Math.max(Date.now() - Date.parse(entry.endedAt), 0) / 1000);
    }
    if (verification !== before?.verification && FINDINGS.some((each) => each === verification))
      verifications.inc({ verification });
  };
}

export function spendObserver({ metrics }: ServiceContext): (settlement: SettlementMessage) => void {
  const registers = [metrics];
  const spend = new Counter({
    name: 'counterfoil_spend_micro_usd_total',
    help: 'What was charged to budgets.',
    labelNames: ['kind'],
    registers,
  });
  const counted = new Counter({
    name: 'counterfoil_tokens_total',
    help: 'Tokens that model calls were charged for.',
    labelNames: ['kind'],
    registers,
  });
  const tokenKinds = TokenUsage.keyof().options;
  fromZero(spend, 'kind', SettlementMessage.shape.kind.options);
  fromZero(counted, 'kind', tokenKinds);
  return ({ kind, microUsd, tokens }) => {
    spend.inc({ kind }, microUsd);
    if (tokens) for (const each of tokenKinds) counted.inc({ kind: each }, tokens[each]);
  };
}
