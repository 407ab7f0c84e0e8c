/** Two heartbeats in a row may go missing before that is an outage. */
const HEARTBEATS_MISSED_MAX = 2.5;
const READERS_MAX = 1000;

interface Reader<Waiter> {
  /** Since when it has been at work without a break; Infinity while it is known not to be. */
  upSinceMs: number;
  heardMs: number;
  readonly waiting: Set<Waiter>;
}

export type SavedReader = [name: string, isOffline: boolean];

/**
 * Knows which readers have been watching, and since when. A tag's silence means something only while they were.
 * Whoever needs a reader that may be down waits for it, and is woken at its next sign of life.
 * Memory: `READERS_MAX` readers. Further ones are judged by the link alone.
 */
export class Readers<Waiter> {
  /** Goes up whenever `save` would give something else. */
  version = 0;
  readonly #link: Reader<Waiter> = { upSinceMs: -Infinity, heardMs: Infinity, waiting: new Set() };
  readonly #byName = new Map<string, Reader<Waiter>>();
  readonly #heartbeatMs: number | undefined;
  readonly #wake: (waiter: Waiter) => void;

  /** With no `heartbeatMs` a silent reader is taken to see nothing, unless it has said that it is offline. */
  constructor(heartbeatMs: number | undefined, wake: (waiter: Waiter) => void) {
    this.#heartbeatMs = heartbeatMs;
    this.#wake = wake;
  }

  /** The port or the broker, through which all readers speak. */
  setLink(isUp: boolean, nowMs: number): void {
    this.#link.upSinceMs = isUp ? Math.min(this.#link.upSinceMs, nowMs) : Infinity;
    if (isUp) this.#release(this.#link);
  }

  hear(name: string, nowMs: number): void {
    const reader = this.#find(name);
    if (reader === undefined) return;
    const isBack = nowMs - reader.heardMs > (this.#heartbeatMs ?? Infinity) * HEARTBEATS_MISSED_MAX;
    if (reader.upSinceMs === Infinity) this.version++;
    if (isBack || reader.upSinceMs === Infinity) reader.upSinceMs = nowMs;
    reader.heardMs = nowMs;
    this.#release(reader);
  }

  setOffline(name: string): void {
    const reader = this.#find(name);
    if (reader !== undefined) reader.upSinceMs = Infinity;
    this.version++;
  }

  save(): SavedReader[] {
    return Array.from(this.#byName, ([name, { upSinceMs }]) => [name, upSinceMs === Infinity]);
  }

  /** Nothing was watched while the gateway was down. A reader with a heartbeat has to show that it is still there. */
  restore(readers: readonly SavedReader[]): void {
    this.#link.upSinceMs = Infinity;
    for (const [name, isOffline] of readers) {
      const reader = this.#find(name);
      if (reader !== undefined && !isOffline && this.#heartbeatMs === undefined) reader.upSinceMs = -Infinity;
    }
  }

  /**
   * When these readers will have watched for `spanMs` without a break, counting from `sinceMs` at the earliest.
   * If that cannot be told by `nowMs`, it is Infinity, and the waiter waits.
   */
  watchedByMs(names: readonly string[], sinceMs: number, spanMs: number, nowMs: number, waiter: Waiter): number {
    const readers = [this.#link, ...names.flatMap((name) => this.#byName.get(name) ?? [])];
    const endMs = Math.max(sinceMs, ...readers.map(({ upSinceMs }) => upSinceMs)) + spanMs;
    const needsProof = this.#heartbeatMs !== undefined && endMs <= nowMs;
    const doubted = readers.find(({ upSinceMs, heardMs }) => upSinceMs === Infinity || (needsProof && heardMs < endMs));
    doubted?.waiting.add(waiter);
    return doubted === undefined ? endMs : Infinity;
  }

  forget(waiter: Waiter): void {
    for (const { waiting } of [this.#link, ...this.#byName.values()]) waiting.delete(waiter);
  }

  #find(name: string): Reader<Waiter> | undefined {
    if (!this.#byName.has(name) && this.#byName.size < READERS_MAX)
      this.#byName.set(name, { upSinceMs: Infinity, heardMs: -Infinity, waiting: new Set() });
    return this.#byName.get(name);
  }

  #release({ waiting }: Reader<Waiter>): void {
    for (const waiter of waiting) this.#wake(waiter);
    waiting.clear();
  }
}
