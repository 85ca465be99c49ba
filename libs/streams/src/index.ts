export { type Backlog, backlogOf } from './backlog.js';
export { type Address, StreamsClient } from './client.js';
export type { Delivery } from './consumer.js';
export { DeadLetters } from './dead-letters.js';
export { type Depth, depthsOf } from './depths.js';
export { OnStream, StreamContext, StreamController } from './nest.js';
export { REPLY_LUA, sendProgress } from './replies.js';
export { StreamsServer, type StreamsServerOptions, type Subscription, subscription } from './server.js';
