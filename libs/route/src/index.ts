export { agentOf, connectionOf, toolOf } from './lookup.js';
export { listedNameOf } from './listed-name.js';
export { type Model, modelNamesOf, modelOf, providerOf } from './models.js';
