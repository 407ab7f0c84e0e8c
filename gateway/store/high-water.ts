import { closeSync, constants, existsSync, openSync, readFileSync, writeSync } from 'node:fs';
import { seal, unseal } from './seal.js';

/** A checksum and two doubles. Damage may have left more after them. */
const SEALED_BYTES = 20;

export interface Mark {
  /** The last journal entry to be committed. */
  readonly entryId: number;
  /** The gateway was still running at this time, with nothing more to commit. */
  readonly idleAtMs?: number;
}

/**
 * How far the gateway has got, in a file of its own. SQLite takes damage to its log for a write that a power cut broke off,
 * and drops all that follows without a word, so only something outside it can tell.
 *
 * It is written after the fact and never flushed. It may therefore lag, but it never leads, and it hardly wears the card.
 */
export class HighWater {
  constructor(readonly path: string) {}

  get exists(): boolean {
    return existsSync(this.path);
  }

  /** Undefined if it is damaged. */
  read(): Mark | undefined {
    try {
      const bytes = unseal(readFileSync(this.path).subarray(0, SEALED_BYTES));
      return bytes && { entryId: bytes.readDoubleLE(), idleAtMs: bytes.readDoubleLE(Float64Array.BYTES_PER_ELEMENT) };
    } catch {
      return this.exists ? undefined : { entryId: 0 };
    }
  }

  write({ entryId, idleAtMs = -Infinity }: Mark): void {
    const bytes = Buffer.alloc(2 * Float64Array.BYTES_PER_ELEMENT);
    bytes.writeDoubleLE(idleAtMs, bytes.writeDoubleLE(entryId));
    try {
      // In place, since some file systems flush a file that has been emptied and written again.
      const file = openSync(this.path, constants.O_WRONLY | constants.O_CREAT);
      try {
        writeSync(file, seal(bytes));
      } finally {
        closeSync(file);
      }
    } catch {
      // It lags, as it may. A failing disk shows at the next commit.
    }
  }
}
