import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/conformance'],
  testMatch: ['**/*.conformance.ts'],
  testTimeout: 300_000,
  verbose: true,
};
