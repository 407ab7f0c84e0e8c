import type { Clock } from '../../drivers/clock.js';
import type { Result } from '../../runtime/results.js';
import { SECOND_MS } from '../../runtime/time.js';

/** Longer than a connection or a request is given by default, so that its own reason comes first. */
const PATIENCE_MS = 15 * SECOND_MS;

/** Follows test notices through an outbox, by their ids. One that is given up on stays there, like any other. */
export class TestWatch {
  readonly #waiting = new Map<string | undefined, (problem: string | undefined) => void>();

  watch({ id }: Result, clock: Clock, faultNow: () => string | undefined): Promise<string | undefined> {
    return new Promise((resolve) => {
      const cancel = clock.after(PATIENCE_MS, () => finish(stillWaits(faultNow() ?? 'it has not been taken yet')));
      const finish = (problem: string | undefined): void => {
        cancel();
        this.#waiting.delete(id);
        resolve(problem);
      };
      this.#waiting.set(id, finish);
    });
  }

  settle(results: readonly Result[], problem: string | undefined): void {
    if (this.#waiting.size > 0) for (const { id } of results) this.#waiting.get(id)?.(problem);
  }

  giveUp(reason: string): void {
    for (const finish of this.#waiting.values()) finish(stillWaits(reason));
  }
}

function stillWaits(reason: string): string {
  return `${reason}; it waits in the outbox`;
}
