export { foldReceipt, summaryOf } from './fold.js';
