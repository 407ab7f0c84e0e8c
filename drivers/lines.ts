import type { Rejection } from '../runtime/input/batch.js';

export interface LineEvents {
  /** Blank lines come too. `number` counts from 1. */
  onLine(line: string, number: number): void;
  /** A line has passed the limit. `start` is its beginning; the rest of it is skipped. */
  onTooLong(rejection: Rejection, start: string, number: number): void;
}

/** Cuts text into lines at LF, CR LF or a bare CR, wherever the chunks are split. Memory: at most `lengthMax` held. */
export class LineSplitter {
  #held = '';
  #isSkipping = false;
  #endedWithReturn = false;
  #number = 1;
  readonly #lengthMax: number;
  readonly #events: LineEvents;

  constructor(lengthMax: number, events: LineEvents) {
    this.#lengthMax = lengthMax;
    this.#events = events;
  }

  write(chunk: string): void {
    if (chunk === '') return;
    const pieces = (this.#endedWithReturn && chunk[0] === '\n' ? chunk.slice(1) : chunk).split(/\r\n?|\n/);
    this.#endedWithReturn = chunk.endsWith('\r');
    this.#hold(pieces[0]);
    for (let index = 1; index < pieces.length; index++) {
      this.#endLine();
      this.#hold(pieces[index]);
    }
  }

  /** Gives up the text after the last line break, which may or may not be a whole line. */
  takeRest(): { text: string; number: number } {
    const text = this.#held;
    this.#held = '';
    return { text, number: this.#number };
  }

  #hold(piece: string): void {
    if (this.#isSkipping) return;
    this.#held += piece;
    if (this.#held.length <= this.#lengthMax) return;
    const rejection = { reason: 'too-long', detail: `no line break came in ${this.#lengthMax} characters` };
    this.#events.onTooLong(rejection, this.#held, this.#number);
    this.#held = '';
    this.#isSkipping = true;
  }

  #endLine(): void {
    const line = this.#held;
    this.#held = '';
    if (!this.#isSkipping) this.#events.onLine(line, this.#number);
    this.#isSkipping = false;
    this.#number++;
  }
}
