/** What a waiting message costs beyond its topic and payload. */
const OVERHEAD_BYTES = 200;

export interface Message {
  readonly topic: string;
  readonly payload: Buffer;
  readonly resultCount: number;
  readonly isAlert: boolean;
}

/** A queue without `Array.shift`, which is linear in a long array. */
class Lane {
  #front: Message[] = [];
  #back: Message[] = [];

  add(message: Message): void {
    this.#back.push(message);
  }

  putBack(message: Message): void {
    this.#front.push(message);
  }

  take(): Message | undefined {
    if (this.#front.length === 0) [this.#front, this.#back] = [this.#back.reverse(), this.#front];
    return this.#front.pop();
  }
}

/** Messages waiting for a broker. Alerts go first; when it is full, the oldest message that is no alert makes room. */
export class SendQueue {
  resultCount = 0;
  #bytes = 0;
  readonly #alerts = new Lane();
  readonly #others = new Lane();
  readonly #bytesMax: number;

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax;
  }

  /** Returns how many results were dropped to make room. */
  add(message: Message): number {
    this.#laneOf(message).add(message);
    this.#tally(message, 1);
    const before = this.resultCount;
    while (this.#bytes > this.#bytesMax) this.#tally(this.#others.take() ?? this.#alerts.take(), -1);
    return before - this.resultCount;
  }

  /** Returns messages that were taken but not acknowledged, oldest first, to the head of the queue. */
  putBack(messages: readonly Message[]): void {
    for (const message of messages.toReversed()) {
      this.#laneOf(message).putBack(message);
      this.#tally(message, 1);
    }
  }

  take(): Message | undefined {
    const message = this.#alerts.take() ?? this.#others.take();
    this.#tally(message, -1);
    return message;
  }

  #laneOf(message: Message): Lane {
    return message.isAlert ? this.#alerts : this.#others;
  }

  #tally(message: Message | undefined, sign: 1 | -1): void {
    if (message === undefined) return;
    this.#bytes += sign * (OVERHEAD_BYTES + message.topic.length + message.payload.length);
    this.resultCount += sign * message.resultCount;
  }
}
