/** A result as a line of a bundle. */
import type { Result } from '../../runtime/results.js';

export function lineOf(result: Result): string {
  return JSON.stringify(result);
}

export function resultOf(line: string): Result {
  return JSON.parse(line);
}
