export { announce, fanOut, webhookBodyOf, whisper } from './announce.js';
export { announceApproval, approvalIn, type ApprovalNews, type NewsDeps } from './approval.js';
export { approvalMessage, textMessage } from './slack-message.js';
export { checkSlackSignature, pressIn, SLACK_HEADERS } from './slack-press.js';
