export { Flow, type Flowed, HUNG_UP, type Post, type Sink } from './flow.js';
