export { authorize, preparePolicies, type Verdict } from './cedar.js';
export { visibleTools } from './visibility.js';
