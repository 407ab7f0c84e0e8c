import { EstimatePool } from './estimates/pool.js';
import type { Account, Budget } from './state/memory.js';
import { TextPool } from './state/text-pool.js';

const SWEEP_BYTES_MIN = 256 * 1024;

/** The texts and estimates that rows refer to by handle. */
export class Pools {
  #bytesAfterSweep = 0;
  readonly #budget: Budget;

  constructor(
    budget: Budget,
    readonly texts: TextPool = new TextPool(budget),
    readonly estimates: EstimatePool = new EstimatePool(budget),
  ) {
    this.#budget = budget;
  }

  /** A sweep reads all state, so it waits until there may be enough to gain: less, the less room there is. */
  get isSweepDue(): boolean {
    const budget = this.#budget;
    const addedBytes = this.#bytes - this.#bytesAfterSweep;
    if (budget.bytesBelow('easy') < 0) return addedBytes > budget.bytesMax / 64;
    return (
      addedBytes > Math.min(budget.bytesMax / 8, Math.max(SWEEP_BYTES_MIN, this.#bytesAfterSweep, budget.bytes / 8))
    );
  }

  get #bytes(): number {
    return this.texts.bytes + this.estimates.bytes;
  }

  /** Every handle that is still wanted must be in one of the accounts. */
  sweep(accounts: readonly Account[]): void {
    this.estimates.sweep(accounts);
    this.texts.sweep([...accounts, this.estimates.account]);
    this.#bytesAfterSweep = this.#bytes;
  }
}
