/** What Mosquitto allows by default, and so what every link starts with. */
const SIZE_MIN = 20;
/** An alert waits behind what is in flight, so that is kept to about what the link takes in this time. */
const ANSWER_MS_MAX = 250;

/** How many messages may be in flight on one connection. It grows while it is what holds them back, and answers come quickly. */
export class SendWindow {
  size: number;
  readonly #sizeMin: number;
  readonly #sizeMax: number;

  constructor(sizeMax: number) {
    this.size = this.#sizeMin = Math.min(SIZE_MIN, sizeMax);
    this.#sizeMax = sizeMax;
  }

  /** `inFlightCount` includes the message that has been answered. */
  noteAnswer(tookMs: number, inFlightCount: number): void {
    if (tookMs > ANSWER_MS_MAX) this.size = Math.max(this.#sizeMin, this.size - 1);
    else if (inFlightCount >= this.size) this.size = Math.min(this.#sizeMax, this.size + 1);
  }
}
