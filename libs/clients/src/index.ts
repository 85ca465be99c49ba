export { claudeCodeLine, type ClientSetup, mcpServerOf, setupsOf } from './setups.js';
