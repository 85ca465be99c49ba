export { type Query, statusOf } from './client.js';
export { type Session, useRole, useSession } from './session.js';
export { LIVE_MS, useDownload, usePageLink, useRead, useReadEach, useSend } from './workspace.js';
