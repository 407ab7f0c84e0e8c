import type { Remarks } from './decoder.js';

/** Thrown from deep inside a parser, and turned into a rejection by `orReject` before it can leave the decoder. */
export class Malformed {
  constructor(readonly detail: string) {}
}

/** What `parse` gives, or undefined once the frame has been rejected for `reason`. */
export function orReject<Parsed>(
  reason: string,
  remarks: Pick<Remarks, 'reject'>,
  parse: () => Parsed,
): Parsed | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    remarks.reject({ reason, detail: error.detail });
    return undefined;
  }
}
