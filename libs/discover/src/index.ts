export { answerDiscovery, isDiscoveryTool, listOf } from './progressive.js';
export { route, type Routing } from './route.js';
export { routeRequestOf } from './route-request.js';
export { searchTools } from './search.js';
