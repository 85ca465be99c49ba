export { type Connector, ConnectorFault, groupOf, type Wish } from './connector.js';
export { connectorFromSpec } from './from-spec.js';
export { withConnection } from './insert.js';
export { connectorFromPack, packNames } from './pack.js';
