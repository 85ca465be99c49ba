export { type CallExplanation, explainCall } from './explain.js';
export type { Judgement } from './judgement.js';
export { type History, replay, type Replayed } from './replay.js';
