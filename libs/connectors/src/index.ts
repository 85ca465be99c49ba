export { type Connector, ConnectorFault, groupOf, type Wish } from './connector.js';
export { connectorFromSpec } from './from-spec.js';
export { withConnection } from './insert.js';
export { connectorFromPack, packNames } from './pack.js';
export { type TierRecord, withTierRecord } from './tier-record.js';
export { chooseTier, TIER_QUESTIONS, type TierAnswers, type TierQuestion } from './tier.js';
