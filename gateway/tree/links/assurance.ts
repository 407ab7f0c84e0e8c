import { SECOND_MS } from '../../../runtime/time.js';
import type { LinkHost } from './host.js';

const KEPT_AS = 'uplink assurance';

interface Kept {
  /** The last to have been sent parcels. */
  readonly parent?: { readonly name: string; readonly epoch: number };
  readonly safeMs: number;
  /** When that parent took over, and the carriers were told to post again. */
  readonly changedMs: number;
}

/**
 * Knows the time before which all that this gateway posted has reached a root. A child sends marks, which are times by its
 * own clock, and its parent hands each back once it has passed on what came before. So no two clocks are ever compared.
 */
export class Assurance {
  #kept: Kept;
  readonly #host: LinkHost;

  constructor(host: LinkHost) {
    const { store, clock } = host;
    this.#host = host;
    let stored = store.recall<Kept>(KEPT_AS);
    this.#kept = stored ?? { safeMs: clock.read().wallMs, changedMs: 0 };
    // An older time is still true, so it is not worth a commit of its own.
    store.beforeCommit.add(() => {
      if (stored !== this.#kept) store.keep(KEPT_AS, this.#kept);
      stored = this.#kept;
    });
    store.onMoved.add(() => {
      stored = undefined;
    });
  }

  get safeMs(): number {
    return this.#kept.safeMs;
  }

  get parentName(): string | undefined {
    return this.#kept.parent?.name;
  }

  /** Returns whether it is another than the last, or the same with another store. */
  adopt(name: string, epoch: number): boolean {
    const { parent } = this.#kept;
    if (parent?.name === name && parent.epoch === epoch) return false;
    this.#kept = { ...this.#kept, parent: { name, epoch }, changedMs: parent ? this.#host.clock.read().wallMs : 0 };
    this.#host.store.want('now');
    return parent !== undefined;
  }

  /** `owedMs` is when the oldest thing that no parent has acknowledged was posted. */
  markFor(owedMs: number): number | null {
    // What was posted again at a change of parent stands for older things.
    return owedMs > this.#kept.changedMs + SECOND_MS ? Math.max(0, Math.floor(owedMs / SECOND_MS)) : null;
  }

  confirm(mark: number): void {
    const safeMs = mark * SECOND_MS;
    if (safeMs > Math.max(this.safeMs, this.#kept.changedMs) && safeMs <= this.#host.clock.read().wallMs)
      this.#kept = { ...this.#kept, safeMs };
  }
}
