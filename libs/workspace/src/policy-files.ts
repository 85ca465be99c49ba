import { posix } from 'node:path';

export const POLICY_FOLDER = 'policies';

/** Lock, swap and backup files, and the `..data` folders of a Kubernetes volume. */
export function isDropping(name: string): boolean {
  return /^(\.[#_.~]|#|~\$|\.git$)|(~|\.(sw[a-p]|bak|orig|rej|tmp|kate-swp)|___jb_\w+)$/i.test(name);
}

/** What a file's name makes it. A `stray` is named like a policy or a test, and is not loaded as one. */
export function roleOf(path: string): 'policy' | 'test' | 'stray' | 'other' {
  const { dir, base } = posix.parse(path);
  if (dir === POLICY_FOLDER && /\.cedar$/i.test(base)) return 'policy';
  if (dir === POLICY_FOLDER && /\.test\.ya?ml$/i.test(base)) return 'test';
  const misplacedTest = dir.startsWith(`${POLICY_FOLDER}/`) && /\.test\.ya?ml$/i.test(base);
  return misplacedTest || /\.cedar(\.txt|\.gz)?$/i.test(base) ? 'stray' : 'other';
}

/** Whether a file in the policy folder holds a policy, whatever it is called. Notes may quote one. */
export function hidesPolicy(path: string, text: string): boolean {
  return (
    path.startsWith(`${POLICY_FOLDER}/`) &&
    !/\.md$/i.test(path) &&
    /\b(permit|forbid)\s*\(\s*(principal|\/\/)/.test(text)
  );
}
