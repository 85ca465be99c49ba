export { type GraphqlFault, graphqlFaultOf } from './graphql.js';
export { mismatchOf } from './mismatch.js';
export { type Views, viewsOf } from './views.js';
