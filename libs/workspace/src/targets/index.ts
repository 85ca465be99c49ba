import type { Target } from '#libs/contracts';
import { compileBrokered } from './brokered.js';
import { compileMcpRemote } from './mcp-remote.js';
import { compileOpenApi } from './open-api.js';
import type { CompileTarget } from './target.js';
import { compileTrustedWorker } from './trusted-worker.js';

const COMPILERS: Record<Target, CompileTarget> = {
  open_api: compileOpenApi,
  worker: compileTrustedWorker,
  catalog_remote: compileBrokered,
  mcp_remote: compileMcpRemote,
};

/** A misspelt target has been reported. It is read as the commonest, so that the other mistakes show too. */
export const compileTarget: CompileTarget = (written) => {
  const { value } = written.place.at('target');
  const compile = Object.entries(COMPILERS).find(([target]) => target === value)?.[1] ?? compileOpenApi;
  return compile(written);
};
