import type { Connection, Tool } from '#libs/contracts';
import type { Report } from '../report.js';
import type { Sources } from '../sources.js';
import type { Specs } from '../specs.js';
import type { Place } from '../yaml/place.js';

/** One entry under `connections`, and the files that it may name. */
export interface Written {
  name: string;
  place: Place;
  sources: Sources;
  specs: Specs;
  report: Report;
}

/** `tools` is absent where a mistake leaves them unknown. */
export type CompileTarget = (written: Written) => { connection: Connection; tools?: Tool[] };
