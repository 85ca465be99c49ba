import type { Target } from '#libs/contracts';
import { brokerCarrier } from './broker-carrier.js';
import type { MakeCarrier } from './carrier.js';
import { httpCarrier } from './http-carrier.js';
import { remoteCarrier } from './remote-carrier.js';
import { trustedWorkerCarrier } from './trusted-worker/carrier.js';

const CARRIERS: Record<Target, MakeCarrier> = {
  open_api: httpCarrier,
  worker: trustedWorkerCarrier,
  catalog_remote: brokerCarrier,
  mcp_remote: remoteCarrier,
};

export const carrierOf: MakeCarrier = (route, ...call) => CARRIERS[route.connection.target](route, ...call);
