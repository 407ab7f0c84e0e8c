import type { Result } from '../../runtime/results.js';

/** What has been dropped, as one result for each query, to be sent in its place. */
export class Gaps {
  readonly #byQuery = new Map<string, NonNullable<Result['gap']>>();

  get isEmpty(): boolean {
    return this.#byQuery.size === 0;
  }

  /** Takes a result that was dropped, or an earlier gap. */
  add({ query, time, window, gap }: Result): void {
    const { start, end } = gap ?? window ?? { start: time, end: time + 1 };
    const before = this.#byQuery.get(query) ?? { start, end, dropped: 0 };
    this.#byQuery.set(query, {
      start: Math.min(before.start, start),
      end: Math.max(before.end, end),
      dropped: before.dropped + (gap?.dropped ?? 1),
    });
  }

  take(): Result[] {
    const results = [...this.#byQuery].map(
      ([query, gap]): Result => ({ query, time: gap.end, op: 'gap', row: {}, gap }),
    );
    this.#byQuery.clear();
    return results;
  }
}
