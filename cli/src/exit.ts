export const EXIT = {
  /** The input is invalid, or the gateway refused it. */
  invalid: 1,
  /** The command was misused, or a file, program or server could not be reached. */
  trouble: 2,
} as const;

type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Ends a command with a message on stderr, and no stack trace. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: ExitCode = EXIT.trouble,
  ) {
    super(message);
  }
}

/** The code of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
