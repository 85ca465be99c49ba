import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/console'],
  testMatch: ['**/*.console.ts'],
  // Each file runs a browser beside its gateway.
  maxWorkers: Math.max(1, Math.floor(base.maxWorkers / 2)),
  testTimeout: 180_000,
  verbose: true,
};
