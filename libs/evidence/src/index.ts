export { endingEntryOf, foldReceipt, summaryOf } from './fold.js';
export { weigh, type Weight, weightOf } from './tiers.js';
