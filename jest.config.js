import { availableParallelism } from 'node:os';

export default {
  testEnvironment: 'node',
  testEnvironmentOptions: { customExportConditions: ['counterfoil-source', 'node'] },
  roots: ['libs', 'services', 'cli', 'console', 'test'],
  testMatch: ['**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  resolver: './test/resolver.cjs',
  transform: {
    '\\.ts$': [
      '@swc/jest',
      { jsc: { parser: { syntax: 'typescript', decorators: true }, target: 'es2022' } },
    ],
  },
  globalSetup: './test/global-setup.js',
  globalTeardown: './test/global-teardown.js',
  // Most files run gateways of their own, beside their worker.
  maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
  testTimeout: 60_000,
};
