export { endingEntryOf, foldReceipt, summaryOf } from './fold.js';
export { ceilingOf, rankOf, isAttestation, weigh, type Weight, weightOf } from './tiers.js';
