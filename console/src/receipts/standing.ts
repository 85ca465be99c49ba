import type { Receipt, Trust } from '#libs/contracts';
import type { IconName, Tone } from '../ui/index.js';

export type Judged = Pick<Receipt, 'outcome' | 'verification' | 'statement' | 'checkUntil'>;

export interface Standing {
  label: string;
  tone: Tone;
  icon: IconName;
  /** Someone has to look into it. */
  urgent?: boolean;
}

/** A destructive call has a receipt from before it is sent. */
export function isInFlight({ outcome, verification, checkUntil }: Judged): boolean {
  return outcome === 'unknown' && verification === 'pending' && checkUntil === undefined;
}

/** Evidence and resolutions rewrite an unknown outcome, and take away its cause. That must not pass for an answer. */
export function wentUnanswered(receipt: Receipt): boolean {
  const { outcome, errorCode, vendorStatus, verification, resolution, evidence } = receipt;
  if (outcome !== 'succeeded')
    return outcome === 'unknown' || (outcome === 'failed' && errorCode === undefined);
  if (vendorStatus !== undefined && vendorStatus < 300) return false;
  const isSought = evidence.some(({ source }) => source === 'lookup' || source === 'webhook');
  return resolution !== undefined || (verification === 'verified' && isSought);
}

/** The one word for a receipt. Nothing but a verified effect gets the green tone. */
export function standingOf(receipt: Judged): Standing {
  const { outcome, verification, statement } = receipt;
  if (isInFlight(receipt)) return { label: 'In flight', tone: 'info', icon: 'clock' };
  if (verification === 'contradicted')
    return { label: 'Contradicted', tone: 'danger', icon: 'alert', urgent: true };
  if (verification === 'verified') return { label: 'Verified', tone: 'verified', icon: 'verified' };
  switch (outcome) {
    case 'unknown':
      return { label: 'Unknown', tone: 'warning', icon: 'question', urgent: true };
    case 'succeeded':
      if (statement) return { label: statement, tone: 'neutral', icon: 'send' };
      return verification === 'pending'
        ? { label: 'Succeeded, checking', tone: 'info', icon: 'clock' }
        : { label: 'Succeeded, unverified', tone: 'neutral', icon: 'check' };
    case 'failed':
      return { label: 'Failed', tone: 'danger', icon: 'cross' };
    case 'not_sent':
      return { label: 'Not sent', tone: 'neutral', icon: 'cross' };
    case 'denied':
      return { label: 'Denied', tone: 'neutral', icon: 'ban' };
    case 'held':
      return { label: 'Held', tone: 'info', icon: 'pause' };
  }
}

/** Weakest first. */
export const TRUST_MEANS: Record<Trust, string> = {
  untrusted: 'Only on the word of someone whom the gateway cannot check.',
  broker_attested: 'On the word of the third party that made the call.',
  connector_attested: 'On the word of a reviewed worker, from answers that the gateway saw.',
  gateway_observed: 'The gateway saw it for itself.',
  vendor_signed: 'The vendor signed it, and the gateway checked the signature.',
};
