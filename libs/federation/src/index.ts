export { introspect, type Lister } from './listers.js';
