export { inquireAfterApproval } from './approval.js';
export { answerBuiltIn, BUILT_IN_TOOLS, checked, isBuiltIn, listing, withBuiltIns } from './built-ins.js';
export { callWithElicitation, type ElicitationSettings } from './elicitation.js';
export type { Asker, InquiryDeps } from './inquiry.js';
export { inquireAfterReceipt } from './receipt.js';
export { waitMsOf, Waits } from './waits.js';
