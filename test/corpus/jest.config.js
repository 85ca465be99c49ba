import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/corpus'],
  testMatch: ['**/*.corpus.ts'],
  testTimeout: 300_000,
};
