/** How long the pool keeps a cell, and what it posts again for a new parent. */
import { formatBytes } from '../../../runtime/bytes.js';
import { formatDuration, MINUTE_MS } from '../../../runtime/time.js';
import { type Context, VISIT_COST, type Work } from './context.js';
import type { Cell } from './course.js';
import type { Settler } from './settler.js';

const REPEAT_KEPT_AS = 'partials to repeat since';
/** The oldest cells go when the pool is past this share of its room. The rest is for what comes before the next turn. */
const FULL_SHARE = 3 / 4;
const SWEEP_MS = MINUTE_MS;

export class Upkeep {
  /** How many cells have been forgotten before the horizon, for lack of room. */
  crowdedOutCount = 0;
  /** All that was posted since this time is to be posted again. */
  repeatSinceMs: number;
  #repeatCount = 0;
  #sweptMs = -Infinity;
  readonly #context: Context;
  readonly #settler: Settler;

  constructor(context: Context, settler: Settler) {
    [this.#context, this.#settler] = [context, settler];
    this.repeatSinceMs = context.host.store.recall<number>(REPEAT_KEPT_AS) ?? Infinity;
  }

  repeatSince(sinceMs: number): void {
    this.repeatSinceMs = Math.min(this.repeatSinceMs, sinceMs);
    this.#repeatCount++;
    this.#context.host.store.keep(REPEAT_KEPT_AS, this.repeatSinceMs);
    this.#context.agenda.isStirred = true;
  }

  *repeat(): Work {
    const { host, pool, agenda } = this.#context;
    const count = this.#repeatCount;
    if (this.repeatSinceMs === Infinity) return;
    for (const { cell, settledMs } of pool.latest()) {
      if (settledMs < this.repeatSinceMs) break;
      agenda.add(cell, 'nothing', { isRepeat: true });
      yield VISIT_COST;
    }
    if (count !== this.#repeatCount) return;
    this.repeatSinceMs = Infinity;
    host.store.keep(REPEAT_KEPT_AS, undefined);
  }

  /** It has no timer of its own, so it never wakes a gateway or causes a commit. */
  *sweep(): Work {
    const { host, pool, agenda } = this.#context;
    const nowMs = host.clock.read().wallMs;
    const isCrowded = (): boolean => pool.bytes > FULL_SHARE * pool.bytesMax;
    if (!isCrowded() && nowMs < this.#sweptMs + SWEEP_MS) return;
    this.#sweptMs = nowMs;
    for (let cell = pool.oldest(); cell !== undefined && cell.end <= nowMs; cell = pool.oldest()) {
      const isSpent = cell.end <= nowMs - host.horizonMs || this.#isSafe(cell);
      if (!isSpent && !isCrowded()) return;
      const due = agenda.get(cell);
      if (due !== undefined) yield* this.#settler.settle(due);
      if (!isSpent && this.crowdedOutCount++ === 0) this.#warn(nowMs - cell.end);
      agenda.remove(cell);
      pool.forget(cell);
      yield VISIT_COST;
    }
  }

  /** A leaf is never asked for a window apart, so it has no more use for one that has reached a root. */
  #isSafe(cell: Cell): boolean {
    const { host, pool, agenda } = this.#context;
    if (host.children !== undefined || agenda.get(cell) !== undefined) return false;
    return (pool.outcome(cell)?.settledMs ?? Infinity) < (host.uplink?.safeMs ?? -Infinity);
  }

  #warn(ageMs: number): void {
    const { host, pool } = this.#context;
    const effect = `windows are kept for about ${formatDuration(ageMs)}, not ${formatDuration(host.horizonMs)}`;
    host.log('warn', `partials have filled their ${formatBytes(pool.bytesMax)} of the store, so ${effect}; raise disk`);
  }
}
