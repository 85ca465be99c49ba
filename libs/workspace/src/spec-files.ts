import { posix } from 'node:path';
import { POLICY_FOLDER } from './policy-files.js';
import { WORKSPACE_FILE } from './sources.js';

export const SPEC_FILES_MAX = 5000;

/** The folder that a spec's references must stay in: the workspace's, or its own if it lies outside that. */
export function referenceRootOf(spec: string): string {
  return /^(\.\.\/|\/|[a-z]:)/i.test(spec) ? posix.dirname(spec) : '.';
}

/** Why a vendor's document may not have the file at `path`, if that is so. Judges by spelling alone. */
export function refusalOf(path: string, root: string): string | undefined {
  const prefix = root === '.' ? '' : posix.join(root, '/');
  const steps = path.slice(prefix.length).split('/');
  if (!path.startsWith(prefix) || steps[0] === '..' || steps[0] === '')
    return `it is outside ${root === '.' ? 'the folder' : root}`;
  if (steps.some((step) => step.startsWith('.'))) return 'it is hidden, or in a hidden folder';
  if (!/\.(ya?ml|jsonc?)(\.gz)?$/i.test(path)) return 'its name does not end in .yaml, .yml or .json';
  if ([WORKSPACE_FILE, POLICY_FOLDER].includes(path.split('/')[0]?.toLowerCase() ?? ''))
    return "it is one of the workspace's own files";
  return undefined;
}
