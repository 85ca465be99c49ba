import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/chaos'],
  testMatch: ['**/*.chaos.ts'],
  // Each run starts its own stores.
  globalSetup: undefined,
  globalTeardown: undefined,
  testTimeout: 900_000,
  verbose: true,
};
