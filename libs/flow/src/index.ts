export { listenDirectly, senderTo } from './direct.js';
export {
  Flow,
  type Flowed,
  HUNG_UP,
  type Incoming,
  type Outgoing,
  type Post,
  type Sender,
  type Sink,
} from './flow.js';
