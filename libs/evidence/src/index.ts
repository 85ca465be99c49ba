export { endingEntryOf, foldReceipt, summaryOf } from './fold.js';
export { ceilingOf, rankOf, weigh, type Weight, weightOf } from './tiers.js';
