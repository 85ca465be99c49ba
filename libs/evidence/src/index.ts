export { endingEntryOf, foldReceipt, summaryOf } from './fold.js';
