import { createContext, Script } from 'node:vm';

// Nothing else stops a regular expression that is already running. The context isolates nothing.
const context: { work?: () => unknown } = createContext({});
const script = new Script('work()');

/** The result of `work`, or undefined if it needs more than about `cpuMs` or the stack. It may be run again. */
export function within<T>(cpuMs: number, work: () => T): T | undefined {
  const start = process.cpuUsage();
  context.work = work;
  try {
    // The watchdog reads the clock, so on a busy machine it can fire before the work has had its share.
    for (let timeout = Math.ceil(cpuMs * 1.2); ; timeout *= 2) {
      try {
        return script.runInContext(context, { timeout }) as T;
      } catch (error) {
        const { name, code } = error as NodeJS.ErrnoException;
        if (name === 'RangeError') return undefined;
        if (code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
        const { user, system } = process.cpuUsage(start);
        if (user + system >= cpuMs * 1000) return undefined;
      }
    }
  } finally {
    context.work = undefined;
  }
}
