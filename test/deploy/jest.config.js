import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/deploy'],
  testMatch: ['**/*.deploy.ts'],
  // Each file starts the stores that its deployment describes.
  globalSetup: undefined,
  globalTeardown: undefined,
  maxWorkers: 1,
  testTimeout: 600_000,
  verbose: true,
};
