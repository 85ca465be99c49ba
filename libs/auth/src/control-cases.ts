import { z } from 'zod';
import { CaseAnswer, type CaseRequest, ErrorBody, NotReady } from '#libs/contracts';
import { askControl } from './control-keys.js';

const TIMEOUT_MS = 30_000;

export type ForwardCase = (request: CaseRequest) => Promise<CaseAnswer | { error: ErrorBody }>;

/** Control is told who is calling, and never given their key or token. */
export function controlCases(controlUrl: string, serviceSecret: string): ForwardCase {
  const url = new URL('/internal/v1/cases', controlUrl);
  return async (request) => {
    try {
      const { statusCode, answer } = await askControl(url, serviceSecret, TIMEOUT_MS, request);
      if (statusCode === 200) return CaseAnswer.parse(answer);
      const refusal = z.object({ error: ErrorBody }).parse(answer);
      // Control may also be refusing edge itself, which says nothing of the caller's credential.
      if (statusCode === 401 && refusal.error.runId === undefined) throw new Error('control refused edge');
      return refusal;
    } catch (error) {
      throw new NotReady('cases cannot be reached now', error);
    }
  };
}
