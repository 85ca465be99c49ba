import { messageOf } from '#libs/contracts';
import { readSources, type Sources } from '#libs/workspace';
import { Failure } from './exit.js';

/** Reads a workspace folder. One that cannot be read at all is an I/O failure. */
export async function readFolder(folder: string, draft?: string): Promise<Sources> {
  try {
    return await readSources(folder, draft);
  } catch (error) {
    throw new Failure(`Cannot read the workspace folder ${folder}: ${messageOf(error)}`);
  }
}
