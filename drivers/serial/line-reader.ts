import { StringDecoder } from 'node:string_decoder';
import { LineSplitter } from '../lines.js';
import type { InputEvents } from '../transport.js';

const LINE_LENGTH_MAX = 4096;

/** Cuts the bytes of one opening of a port into lines. */
export class LineReader {
  /** The next line may be the tail of one, which could pass for a whole one as `3,21.5` can for `13,21.5`. */
  isNextSuspect = false;
  readonly #decoder = new StringDecoder();
  readonly #lines: LineSplitter;
  readonly #events: InputEvents;

  constructor(baudRate: number, events: InputEvents) {
    this.#events = events;
    this.#lines = new LineSplitter(LINE_LENGTH_MAX, {
      onLine: (line) => this.#take(line),
      onTooLong: ({ reason, detail }, start) =>
        events.onRejected({ reason, detail: `${detail}; is the device set to ${baudRate} baud?` }, start),
    });
  }

  write(chunk: Uint8Array): void {
    this.#lines.write(this.#decoder.write(chunk));
  }

  end(): void {
    const { text } = this.#lines.takeRest();
    if (text !== '')
      this.#events.onRejected({ reason: 'cut-line', detail: 'the port closed in the middle of it' }, text);
  }

  #take(line: string): void {
    const isSuspect = this.isNextSuspect;
    this.isNextSuspect = false;
    if (line.trim() === '') return;
    if (isSuspect)
      this.#events.onRejected({ reason: 'cut-line', detail: 'the port may have opened in the middle of it' }, line);
    else this.#events.onFrame(line);
  }
}
