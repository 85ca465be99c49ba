export { nextErrand, readingArgumentsOf, waitBefore } from './errands.js';
export { callKeysOf, eventKeysOf, isAbout } from './matching.js';
export { type Judged, judge } from './judge.js';
export { unsatisfiable } from './satisfiable.js';
export { answerOf, type Known, VARIABLES } from './variables.js';
export { checkUntilOf, isWatched, type Watched } from './watched.js';
