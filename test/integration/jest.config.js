import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/integration'],
  testMatch: ['**/*.integration.ts'],
  // The gateway brings its own stores.
  globalSetup: undefined,
  globalTeardown: undefined,
  verbose: true,
};
