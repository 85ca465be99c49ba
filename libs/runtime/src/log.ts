import { destination, type DestinationStream, pino } from 'pino';
import type { Logger } from '#libs/contracts';

const UNWRITTEN_BYTES_MAX = 16 * 1024 * 1024;

let stderr: DestinationStream | undefined;

/** JSON lines on stderr. A reader that falls behind loses lines; it never holds up a call. */
export function createLog(service: string, level: string): Logger {
  stderr ??= byTurn(destination({ dest: 2, sync: false, maxLength: UNWRITTEN_BYTES_MAX }));
  return pino(
    {
      level,
      base: { service, pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Drivers hang queries, parameters and URLs on their errors.
      serializers: {
        err: (error: Partial<Error> | undefined) => ({ message: error?.message, stack: error?.stack }),
      },
    },
    stderr,
  );
}

/** Makes one write of the lines of a turn, since each write wakes another thread. */
function byTurn(stream: DestinationStream): DestinationStream {
  let lines = '';
  const take = (): string => {
    const taken = lines;
    lines = '';
    return taken;
  };
  process.on('exit', () => lines && destination({ dest: 2, sync: true }).write(take()));
  return {
    write(line) {
      if (!lines) setImmediate(() => stream.write(take()));
      lines += line;
    },
  };
}
