export { databases, type TestDatabase } from './databases.js';
export { MockComposio } from './composio.js';
export { MockKms } from './kms.js';
export { MockNango } from './nango.js';
export { MockProvider, type Script } from './provider.js';
export { inOnePeriod } from './periods.js';
export { Fleet, type Replica } from './fleet.js';
export { whileFrozen } from './freeze.js';
export {
  type Answered,
  BIN,
  cleanEnvironment,
  Gateway,
  GatewayClient,
  type GatewayOptions,
  runCli,
} from './gateway.js';
export { Issuer } from './issuer.js';
export { capturedLog, testLink } from './redis.js';
export { freePort, scratchFolder, writeFiles } from './scratch.js';
export { certify, tlsConfigOf } from './certificates.js';
export { LocalRedis } from './local-redis.js';
export { RedisProcess } from './redis-process.js';
export { LocalPostgres } from './servers.js';
export { TcpProxy } from './tcp-proxy.js';
export { type Seen, Vendor } from './vendor.js';
export { eventually } from './waiting.js';
export {
  type SignedWebhook,
  signGitHub,
  signStandard,
  signStripe,
  signTwilioForm,
  signTwilioJson,
} from './webhooks.js';
export { type Remote, type RemoteCall, type RemoteOptions, type RemoteTool, startRemote } from './remote.js';
export { type Bridge, everythingCommand, startBridge } from './bridge.js';
