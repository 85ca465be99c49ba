import { type Command, InvalidArgumentError } from 'commander';

/** A parser for an option that takes a whole number. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export const portNumber = wholeNumber(0, 65_535);

export const DEFAULT_PORTS = { port: 8080, adminPort: 8081 };

/** A parser for an option that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function withPeriod(command: Command): Command {
  return command
    .option('--from <time>', 'from this date (UTC) or time, such as 2027-01-01 or 2027-01-01T09:00:00+01:00')
    .option('--to <time>', 'to the end of this date, or to just before this time');
}
