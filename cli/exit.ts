import { describeProblem, messageOf, WeirError } from '../runtime/errors.js';

export const EXIT_OK = 0;
export const EXIT_FAILED = 1;
/** A wrong call, query or config. */
export const EXIT_MISUSED = 2;

/** Prints an error, and returns the exit status that it calls for. */
export function reportError(error: unknown): number {
  const isMisuse = error instanceof WeirError;
  process.stderr.write(`${isMisuse ? describeProblem(error) : `error: ${messageOf(error)}`}\n`);
  return isMisuse ? EXIT_MISUSED : EXIT_FAILED;
}
